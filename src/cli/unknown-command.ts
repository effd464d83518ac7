import { InputError } from '../errors.js';
import { didYouMean, quote } from '../wording.js';
import { COMMANDS, commandName } from './registry.js';

/** What other tools call our commands. */
const SYNONYMS = new Map(
  Object.entries({
    up: 'cluster up',
    start: 'cluster up',
    down: 'cluster down',
    stop: 'cluster stop',
    logs: 'cluster logs',
    kubeconfig: 'cluster kubeconfig',
    get: 'status',
    list: 'status',
    ls: 'status',
    describe: 'status',
    top: 'status',
    scale: 'apply',
    update: 'apply',
    rm: 'delete',
    remove: 'delete',
    destroy: 'delete',
    init: 'config init',
    validate: 'config validate',
    presets: 'config presets',
    template: 'render',
    generate: 'render',
    snapshot: 'cluster save',
  }),
);

/** Refuses a first word that is no command. Its flags would be unknown too, which is not the mistake. */
export function requireKnownCommand([word = '']: string[], program: string): void {
  const names = COMMANDS.map(commandName);
  if (word.startsWith('-') || names.includes(word)) return;
  const meant = SYNONYMS.get(word);
  const hint = meant ? ` Did you mean "${meant}"?` : didYouMean(word, names);
  throw new InputError(`unknown command ${quote(word)}.${hint} See "${program} --help".`);
}
