import yargs, { type Argv } from 'yargs';
import { at, InputError, messageOf } from '../errors.js';
import { mapValues } from '../maps.js';
import { didYouMean, option } from '../message.js';
import { packageVersion } from '../package-files.js';
import { type Command, type Flag, type Flags, refuseFlags, type Values } from './command.js';
import { type CommandEntry, commandName, COMMANDS } from './registry.js';

export interface ParsedCommand {
  command: Command;
  values: Values<Flags>;
  words: string[];
  typed: string[];
}

/** The command to run. Undefined if yargs has answered with the version. */
export async function parseArguments(
  all: string[],
  env: NodeJS.ProcessEnv,
  program: string,
): Promise<ParsedCommand | undefined> {
  // The user's own command has flags too, which are none of ours.
  const cut = COMMANDS.some(({ usage, takesCommand }) => takesCommand && usage === all[0])
    ? all.indexOf('--')
    : -1;
  const [args, theirs] = cut < 0 ? [all, []] : [all.slice(0, cut), all.slice(cut + 1)];
  if (args.includes('--'))
    throw new InputError(
      `this command takes nothing after --. Write ./-name for a file whose name starts with a dash`,
    );
  if (cut >= 0 && theirs.length === 0) throw new InputError('a command must follow --');
  let invocation: ParsedCommand | undefined;
  const chosen = { path: program, names: COMMANDS.map(commandName) };

  const register = (parser: Argv, entries: CommandEntry[], parent: string): Argv => {
    for (const entry of entries) {
      let command: Command | undefined;
      const builder = async (inner: Argv): Promise<Argv> => {
        command = await entry.load?.();
        chosen.path = `${parent} ${commandName(entry)}`;
        chosen.names = [
          ...(entry.children?.map(commandName) ?? []),
          ...Object.keys(command?.flags ?? {}).map((name) => `--${name}`),
        ];
        register(inner, entry.children ?? [], chosen.path);

        return command
          ? declare(inner, command)
          : inner.demandCommand(1, `name a command: ${chosen.names.join(', ')}`);
      };
      parser.command(entry.usage, entry.describe, builder, (argv) => {
        if (!command) return;
        const positional = /[[<](\w+)/.exec(entry.usage)?.[1] ?? '';
        const values = mapValues(command.flags, (flag, name) => readFlag(flag, name, argv, args, env));
        const typed = Object.keys(command.flags).filter((name) => argv[name] !== undefined);
        checkCombination(command.flags, values, typed);
        invocation = { command, values, typed, words: [...textsOf(argv[positional]), ...theirs] };
      });
    }
    return parser;
  };

  const refuse = (message: string | null, error: unknown): never => {
    if (error instanceof Error && error.name !== 'YError') throw error;
    throw new InputError(
      `${explain(message ?? messageOf(error), args, chosen.names)} See "${chosen.path} --help".`,
      { code: 'invalid-option' },
    );
  };

  // yargs would read kubectl's -ojson as five flags.
  await register(yargs(args.map((arg) => arg.replace(/^-o(?=json|yaml)/, '-o='))), COMMANDS, program)
    .scriptName(program)
    .parserConfiguration({
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'dot-notation': false,
      'camel-case-expansion': false,
      'boolean-negation': false,
    })
    .version(packageVersion())
    .help(false)
    .detectLocale(false)

    .strict()
    .demandCommand(1, 'name a command')
    .exitProcess(false)
    .fail(refuse)
    .parseAsync()
    // In a command that is loaded on demand, a flag with no value bypasses `fail`.
    .catch((error: unknown) => refuse(null, error));
  return invocation;
}

function declare(parser: Argv, { flags }: Command): Argv {
  for (const [name, { alias, isSwitch }] of Object.entries(flags)) {
    parser.option(name, {
      alias,
      // A global flag would be accepted by subcommands too, and ignored there.
      global: false,
      ...(isSwitch ? { type: 'boolean' } : { type: 'string', nargs: 1 }),
    });
  }
  return parser;
}

function readFlag(
  flag: Flag<unknown>,
  name: string,
  argv: Record<string, unknown>,
  args: string[],
  env: NodeJS.ProcessEnv,
): unknown {
  // yargs would take --wait=yes for false.
  const spelt = args.flatMap((arg) =>
    flag.isSwitch && arg.startsWith(`--${name}=`) ? arg.slice(name.length + 3) : [],
  );
  if (spelt.length > 0 && args.includes(`--${name}`)) spelt.push('true');
  if (argv[name] !== undefined)
    return at(option(`--${name}`), () => flag.read(spelt.length > 0 ? spelt : textsOf(argv[name])));
  if (flag.hasNoVariable || flag.rivals?.some((rival) => argv[rival])) return flag.read([]);
  const variable = `FAKE_NODES_${name.toUpperCase().replaceAll('-', '_')}`;
  return at(variable, () => flag.read(env[variable] ? [env[variable]] : []));
}

function checkCombination(flags: Flags, values: Values<Flags>, typed: string[]): void {
  const isSet = (name: string): boolean => [values[name] ?? []].flat().some((value) => value !== false);
  for (const name of typed.filter(isSet)) {
    const { needs, excludes } = flags[name] ?? {};
    if (needs && !needs.some(isSet))
      throw new InputError(`--${name} needs --${needs.join(' or --')}`, { code: 'invalid-option' });
    refuseFlags(typed.filter(isSet), excludes ?? [], `cannot be combined with --${name}`);
  }
}

function explain(message: string, args: string[], names: string[]): string {
  const unknown = /^Unknown (?:argument|command)s?: ([^,]+)/.exec(message)?.[1];
  if (unknown === undefined)
    return `${message.replace(/^Not enough arguments following: (.*)/, '--$1 needs a value').replace(/^--(.) /, '-$1 ')}.`;
  const flag = args
    .map((arg) => arg.replace(/=.*/s, ''))
    .find((arg) => arg === `--${unknown}` || arg === `-${unknown}`);
  if (!flag && names.includes('--config') && /\.(ya?ml|json)$/.test(unknown))
    return `unexpected word "${unknown}". Put -f before each file.`;
  if (names.includes('--prerequisites') && /^--(count|pods|zones|label|preset|provider)$/.test(flag ?? ''))
    return `unknown flag ${flag ?? ''}: delete removes the whole fleet. To shrink a fleet, use apply.`;
  if (names.includes('--prerequisites') && /^(--all|--all-fleets|-A)$/.test(flag ?? ''))
    return `unknown flag ${flag ?? ''}: delete removes one whole fleet, which --name chooses. "status" lists the fleets, and "cluster down" removes a local cluster with all of them.`;
  // Other tools call --count by these names.
  const meant =
    /^--(nodes|replicas|num(ber)?)$/.test(flag ?? '') && !names.includes('--node') ? '--count' : flag;
  return `${flag ? `unknown flag ${flag}` : `unexpected word "${unknown}"`}.${didYouMean(meant ?? unknown, names)}`;
}

function textsOf(value: unknown): string[] {
  return value === undefined ? [] : [value].flat().map(String);
}
