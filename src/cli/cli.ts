import { basename } from 'node:path';
import { removeLeftovers } from '../cluster/leftovers.js';
import { FakeNodesError, InputError, isSystemError } from '../errors.js';
import { packageVersion } from '../package-files.js';
import { READY_VARIABLE } from '../processes.js';
import { EXIT } from './command.js';
import { COMPLETE, completeWords, formatCompletions } from './completion.js';
import { describeCommands, requireKnownCommand } from './help.js';
import { describeError, type ProcessHost, Terminal } from './output/terminal.js';

const HELP_WIDTH = 110;

/** Runs the command that the host's arguments name, and gives the exit code. */
export async function runCli(host: ProcessHost & Pick<NodeJS.Process, 'argv' | 'env'>): Promise<number> {
  const [, script = '', ...args] = host.argv;
  const program = basename(script).startsWith('kubectl-') ? 'kubectl fake-nodes' : 'fake-nodes';
  const terminal = new Terminal(host);
  terminal.wantsJson = wantsJson(args, host.env);
  try {
    const code = (await dispatch(args, host.env, program, terminal)) ?? EXIT.ok;
    const failure = await terminal.flush();
    if (failure) terminal.error(`cannot write to standard output: ${failure.message}`);
    return failure && code === EXIT.ok ? EXIT.failed : code;
  } catch (error) {
    // A system error, such as a full disk, explains itself. Anything else is our bug, and keeps its stack.
    if (!(error instanceof FakeNodesError || isSystemError(error))) throw error;
    const described = describeError(error);
    if (terminal.wantsJson && !terminal.hasPrinted) terminal.printJson({ error: described });
    terminal.error(described.message);
    if (terminal.wasInterrupted) return EXIT.interrupted;
    return error instanceof InputError ? EXIT.usage : EXIT.failed;
  }
}

/** Whether `-o json` was given, judged from the raw arguments in case their parsing fails. */
function wantsJson(args: string[], env: NodeJS.ProcessEnv): boolean {
  const own = args.join(' ').replace(/ -- .*/s, '');
  return (/(?:^| )(?:-o[ =]?|--output[ =])(\S+)/.exec(own)?.[1] ?? env.FAKE_NODES_OUTPUT) === 'json';
}

async function dispatch(
  given: string[],
  env: NodeJS.ProcessEnv,
  program: string,
  terminal: Terminal,
): Promise<number | undefined> {
  const args = given[0] === 'help' ? [...given.slice(1), '--help'] : given;
  const line = args.join(' ');
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const wantsHelp = own.includes('--help') || own.includes('-h');
  if (line === '' || (wantsHelp && line.startsWith('-'))) terminal.print(describeCommands(program));
  else if (line === '--version' || line === 'version') terminal.print(packageVersion());
  else if (args[0] === COMPLETE)
    await terminal.stream([formatCompletions(await completeWords(args.slice(2)), env)]);
  else if (wantsHelp) {
    requireKnownCommand(args, program);
    const { describeCommand } = await import('./command-help.js');
    terminal.print(
      await describeCommand(own, program, Math.min(process.stdout.columns || HELP_WIDTH, HELP_WIDTH)),
    );
  } else {
    requireKnownCommand(args, program);
    const invocation = await (await import('./parse.js')).parseArguments(args, env, program);
    if (!invocation) return EXIT.ok;
    terminal.wantsJson = invocation.values.output === 'json';
    // A daemon's parent has done this already, and holds the cluster's lock that it could need.
    if (!env[READY_VARIABLE]) await removeLeftovers(terminal.warn);
    return invocation.command.run(invocation.values, terminal, invocation.words, invocation.typed);
  }
  return EXIT.ok;
}
