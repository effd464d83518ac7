import { at } from '../../errors.js';
import { oneOf } from '../../yaml/scalars.js';
import { defineCommand } from '../command.js';
import { COMPLETE } from '../completion.js';

const SHELLS = ['bash', 'zsh'] as const;

// Each script sets SHELL to its own shell, since the user's login shell may be the other.
const SCRIPTS = {
  bash: `_fake_nodes() {
  local IFS=$'\\n' current=\${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=($(compgen -W "$(SHELL=bash fake-nodes ${COMPLETE} "\${COMP_WORDS[@]:0:COMP_CWORD+1}")" -- "\${current#=}"))
}
complete -o bashdefault -o default -F _fake_nodes fake-nodes`,
  zsh: `#compdef fake-nodes
_fake_nodes() {
  local -a offers=(\${(f)"$(SHELL=zsh fake-nodes ${COMPLETE} "\${(@)words[1,CURRENT]}")"})
  _describe values offers || _files
}
if [[ $funcstack[1] == _fake-nodes ]]; then _fake_nodes; else compdef _fake_nodes fake-nodes; fi`,
};

export default defineCommand({
  flags: {},
  choices: SHELLS,
  examples: [
    ['completion bash >> ~/.bashrc', 'Complete commands, flags and values in each new bash'],
    ['completion zsh >> ~/.zshrc', 'Do the same in zsh. These lines must come after compinit'],
  ],
  run(_values, terminal, [shell = process.env.SHELL?.includes('zsh') ? 'zsh' : 'bash']) {
    terminal.print(SCRIPTS[at('completion', () => oneOf(SHELLS)(shell))]);
  },
});
