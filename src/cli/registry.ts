import type { Command } from './command.js';

/** A command's line in the help. Its code loads only when it is chosen. */
export interface CommandEntry {
  /** The name, and any positional words in yargs' notation. */
  usage: string;
  describe: string;
  load?: () => Promise<Command>;
  children?: CommandEntry[];
  /** For one that only holds others. */
  examples?: Command['examples'];
  /** Whether a command of the user's may follow `--`. */
  takesCommand?: boolean;
}

const main = (importing: () => Promise<{ default: Command }>) => async (): Promise<Command> =>
  (await importing()).default;
const cluster =
  (name: 'up' | 'stop' | 'down' | 'list' | 'status' | 'kubeconfig' | 'logs') => async (): Promise<Command> =>
    (await import('./commands/cluster.js'))[name];
const snapshot = (name: 'save' | 'restore') => async (): Promise<Command> =>
  (await import('./commands/snapshot.js'))[name];
const config = (name: 'init' | 'view' | 'validate' | 'schema') => async (): Promise<Command> =>
  (await import('./commands/config.js'))[name];

export const COMMANDS: CommandEntry[] = [
  {
    usage: 'create',
    describe: 'Create the objects of a fleet that are missing',
    load: main(() => import('./commands/create.js')),
  },
  {
    usage: 'apply',
    describe: 'Make the cluster match a fleet: create, update, delete the surplus',
    load: main(() => import('./commands/apply.js')),
  },
  {
    usage: 'delete',
    describe: 'Remove a fleet, and check that it is gone',
    load: main(() => import('./commands/delete.js')),
  },
  {
    usage: 'render',
    describe: 'Print a fleet, for kubectl; needs no cluster',
    load: main(() => import('./commands/render.js')),
  },
  {
    usage: 'status',
    describe: 'Show fleets, their nodes and pods, and how full the nodes are',
    load: main(() => import('./commands/status.js')),
  },
  {
    usage: 'run',
    describe: 'Keep fake nodes Ready and start their pods, as a kubelet would',
    load: main(() => import('./commands/run.js')),
  },
  {
    usage: 'bench',
    describe: 'Measure throughput and latency, and say what set the limit',
    load: main(() => import('./commands/bench.js')),
    children: [
      {
        usage: 'report <files..>',
        describe: 'Show and compare saved results, or merge shards',
        load: async () => (await import('./commands/bench.js')).report,
      },
    ],
  },
  {
    usage: 'record',
    describe: 'Measure how pods fare in any cluster, for a time or while a command runs',
    load: main(() => import('./commands/record.js')),
    takesCommand: true,
  },
  {
    usage: 'play',
    describe: 'Create a fleet, record while a scenario plays, and clean up',
    load: main(() => import('./commands/play.js')),
  },
  {
    usage: 'report <files..>',
    describe: 'Show saved recordings, or benchmarks, side by side',
    load: main(() => import('./commands/report.js')),
  },
  {
    usage: 'fail',
    describe: 'Take fake nodes down',
    load: async () => (await import('./commands/outage.js')).fail,
  },
  {
    usage: 'recover',
    describe: 'Bring failed nodes back',
    load: async () => (await import('./commands/outage.js')).recover,
  },
  {
    usage: 'clone',
    describe: 'Write a fleet config with the nodes, and workloads, of a real cluster',
    load: main(() => import('./commands/clone.js')),
  },
  {
    usage: 'fit',
    describe: 'Find the fewest nodes on which the scheduler places every pod',
    load: main(() => import('./commands/fit.js')),
  },
  {
    usage: 'deploy [command]',
    describe: 'Print manifests that run fake-nodes as pods inside a cluster',
    load: main(() => import('./commands/deploy.js')),
  },
  {
    usage: 'cluster',
    describe: 'Run a real control plane on this machine',
    examples: [
      ['cluster up', 'Start it; --local on other commands does so too'],
      ['cluster down', 'Be rid of it'],
    ],
    children: [
      { usage: 'up', describe: 'Start the local cluster', load: cluster('up') },
      { usage: 'stop', describe: 'Stop it, and keep its objects', load: cluster('stop') },
      { usage: 'down', describe: 'Stop it, and delete its data', load: cluster('down') },
      { usage: 'save <file>', describe: 'Write its objects to a file', load: snapshot('save') },
      {
        usage: 'restore <file>',
        describe: 'Replace its objects with those of a file, and start it',
        load: snapshot('restore'),
      },
      { usage: 'list', describe: 'List all local clusters', load: cluster('list') },
      { usage: 'status', describe: 'Show its components', load: cluster('status') },
      { usage: 'kubeconfig', describe: 'Print the path of its kubeconfig', load: cluster('kubeconfig') },
      { usage: 'logs [component]', describe: 'Print the log of a component', load: cluster('logs') },
    ],
  },
  {
    usage: 'config',
    describe: 'Write, show and check configs',
    examples: [
      ['config init fleet.yaml', 'Write one to start from'],
      ['config validate -f fleet.yaml', 'Check it'],
    ],
    children: [
      { usage: 'init [file]', describe: 'Write a commented config to start from', load: config('init') },
      { usage: 'view', describe: 'Print the config that is in effect', load: config('view') },
      {
        usage: 'validate',
        describe: 'Check a config, and render its objects on trial',
        load: config('validate'),
      },
      {
        usage: 'presets [word]',
        describe: 'List the cloud machine types',
        load: main(() => import('./commands/presets.js')),
      },
      { usage: 'schema', describe: 'Print the JSON Schema of configs', load: config('schema') },
    ],
  },
  {
    usage: 'completion [shell]',
    describe: 'Print a script for bash or zsh, as in: source <(fake-nodes completion)',
    load: main(() => import('./commands/completion.js')),
  },
];

export function commandName({ usage }: CommandEntry): string {
  return usage.replace(/ .*/, '');
}
