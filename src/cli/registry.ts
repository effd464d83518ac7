import type { Command } from './command.js';

/** A command's line in the help. Its code loads only when it is chosen. */
export interface CommandEntry {
  /** The name, and any positional words in yargs' notation. */
  usage: string;
  describe: string;
  load?: () => Promise<Command>;
  children?: CommandEntry[];
  /** The examples of a command that only has subcommands. */
  examples?: Command['examples'];
  /** Whether a command of the user's may follow `--`. */
  takesCommand?: boolean;
}

const MODULES = {
  apply: () => import('./commands/apply.js'),
  bench: () => import('./commands/bench.js'),
  clone: () => import('./commands/clone.js'),
  cluster: () => import('./commands/cluster.js'),
  completion: () => import('./commands/completion.js'),
  config: () => import('./commands/config.js'),
  create: () => import('./commands/create.js'),
  delete: () => import('./commands/delete.js'),
  deploy: () => import('./commands/deploy.js'),
  fit: () => import('./commands/fit.js'),
  outage: () => import('./commands/outage.js'),
  play: () => import('./commands/play.js'),
  presets: () => import('./commands/presets.js'),
  profile: () => import('./commands/profile.js'),
  record: () => import('./commands/record.js'),
  render: () => import('./commands/render.js'),
  report: () => import('./commands/report.js'),
  run: () => import('./commands/run.js'),
  snapshot: () => import('./commands/snapshot.js'),
  status: () => import('./commands/status.js'),
};

/** A command is the export `<name>Command` of its module, or else the default one. */
function entry(usage: string, module: keyof typeof MODULES, describe: string): CommandEntry {
  const load = async (): Promise<Command> => {
    const exports: Record<string, unknown> = await MODULES[module]();
    return (exports[`${commandName({ usage })}Command`] ?? exports.default) as Command;
  };
  return { usage, describe, load };
}

const report = entry('report <files..>', 'report', 'Show, compare and check saved recordings or benchmarks');

export const COMMANDS: CommandEntry[] = [
  entry('create', 'create', "Create a fleet's nodes, pods and other objects, and skip those that exist"),
  entry('apply', 'apply', 'Create, update and delete objects until the cluster matches a fleet'),
  entry('delete', 'delete', 'Remove a fleet, and check that it is gone'),
  entry('render', 'render', "Print a fleet's manifests for kubectl, without using a cluster"),
  entry('status', 'status', 'Show fleets, their nodes and pods, and how full the nodes are'),
  entry('run', 'run', 'Keep fake nodes Ready and start their pods, as a kubelet would'),
  {
    ...entry('bench', 'bench', 'Measure how fast a cluster takes new objects, and say what limits that'),
    children: [report],
  },
  {
    ...entry('record', 'record', 'Measure scheduling and availability, for a time or while a command runs'),
    takesCommand: true,
  },
  {
    ...entry('profile', 'profile', "Measure your controller's memory, CPU and requests as the cluster grows"),
    takesCommand: true,
  },
  entry('play', 'play', 'Create a fleet, measure it through the steps of a scenario, and delete it'),
  report,
  entry('fail', 'outage', 'Take fake nodes down'),
  entry('recover', 'outage', 'Bring failed nodes back'),
  entry('clone', 'clone', 'Write a fleet config with the nodes, and workloads, of a real cluster'),
  entry('fit', 'fit', 'Find the fewest nodes on which the scheduler places every pod'),
  entry('deploy [command]', 'deploy', 'Print manifests that run fake-nodes as pods inside a cluster'),
  {
    usage: 'cluster',
    describe: 'Run a real control plane on this machine',
    examples: [
      ['cluster up', 'Start the local cluster. --local on another command does so too'],
      ['cluster down', 'Stop the local cluster and delete its data'],
    ],
    children: [
      entry('up', 'cluster', 'Start the local cluster'),
      entry('stop', 'cluster', 'Stop the local cluster, and keep its objects'),
      entry('down', 'cluster', 'Stop the local cluster, and delete its data'),
      entry('save <file>', 'snapshot', "Save the local cluster's objects to a file"),
      entry(
        'restore <file>',
        'snapshot',
        "Replace the local cluster's objects with those in a file, and start it",
      ),
      entry('list', 'cluster', 'List all local clusters'),
      entry('status', 'cluster', "Show the state of the local cluster's components"),
      entry('kubeconfig', 'cluster', "Print the path of the local cluster's kubeconfig"),
      entry('logs [component]', 'cluster', 'Print the log of a component'),
    ],
  },
  {
    usage: 'config',
    describe: 'Write, show and check configs',
    examples: [
      ['config init fleet.yaml', 'Write a config to start from'],
      ['config validate -f fleet.yaml', 'Check the config'],
    ],
    children: [
      entry('init [file]', 'config', 'Write a commented config to start from'),
      entry('view', 'config', 'Print the config that is in effect'),
      entry('validate', 'config', 'Check a config, and that all its objects can be rendered'),
      entry('presets [word]', 'presets', 'List the cloud machine types'),
      entry('schema', 'config', 'Print the JSON Schema of configs'),
    ],
  },
  entry('completion [shell]', 'completion', 'Print a completion script for bash or zsh'),
];

export function commandName({ usage }: Pick<CommandEntry, 'usage'>): string {
  return usage.replace(/ .*/, '');
}

/** The command that these words name, after its parents. Other words, such as flags and their values, are passed over. */
export function commandPathOf(words: string[]): CommandEntry[] {
  const path: CommandEntry[] = [];
  for (const word of words) {
    const choices = path.length > 0 ? path.at(-1)?.children : COMMANDS;
    const next = choices?.find((entry) => commandName(entry) === word);
    if (next) path.push(next);
  }
  return path;
}
