import { createReadStream, existsSync } from 'node:fs';
import { KUBERNETES_VERSION } from '../../api/versions.js';
import { adaptToPresentSize } from '../../cluster/adapt.js';
import { clusterDown, clusterStop, clusterUp } from '../../cluster/cluster.js';
import { COMPONENTS, enabledComponents } from '../../cluster/components/components.js';
import { logTail } from '../../cluster/components/daemon.js';
import { describeComponentTrouble, findTroublesOfRunning } from '../../cluster/health.js';
import { componentsOf, listClusters } from '../../cluster/overview.js';
import { kubeconfigOf, logFileOf } from '../../cluster/paths.js';
import { describeSize } from '../../cluster/size.js';
import { clusterNames, DEFAULT_CLUSTER, readState, requireState, serverOf } from '../../cluster/state.js';
import { portNumber, runtimeName, versionNumber } from '../../config/kwok/schema.js';
import type { Config } from '../../config/load.js';
import { at, InputError } from '../../errors.js';
import { deepMerge, withoutEmpty } from '../../maps.js';
import { formatTable, tableOf } from '../../results/presentation.js';
import { oneOf, wholeNumber } from '../../yaml/scalars.js';
import { defineCommand, EXIT, one } from '../command.js';
import { startOptions } from '../connect.js';
import { configFrom, kwokFlags, withKwokFlags } from '../flags/kubelet.js';
import { clusterFlag, configFlag, localFlags, outputFlag, stageSeedFlag, toggle } from '../flags/shared.js';
import { describeAccess } from '../output/advice.js';

export const upCommand = defineCommand({
  flags: {
    ...clusterFlag,
    ...configFlag,
    'kube-version': one(
      versionNumber,
      `Version of Kubernetes, from 1.23 to 1.37 (default: ${KUBERNETES_VERSION})`,
    ),
    runtime: one(
      runtimeName,
      'Run the servers as processes (binary), in containers (docker, podman or nerdctl), or in kind, which adds a real node (default: binary)',
    ),
    'no-scheduler': toggle('Do not start a scheduler, so that you can run your own'),
    ...localFlags,
    'no-stages': toggle('Remove the Stages that config files gave the cluster earlier'),
    ...stageSeedFlag,
    'prometheus-port': one(portNumber, 'Start a Prometheus on this port that scrapes the components'),
    ...kwokFlags,
  },
  common: ['cluster', 'config', 'kube-version', 'runtime', 'with'],
  examples: [
    ['cluster up', 'Start etcd, the API server, the controller manager, the scheduler and a fake kubelet'],
    [
      'cluster up --with all',
      'Also simulate events, logs, metrics, volumes and load balancers, to test a chart',
    ],
    ['cluster up --runtime docker', 'Run the servers in containers'],
    ['cluster up --runtime kind', 'Add one real node, for a controller that runs in a pod'],
    ['cluster up --cluster mine --no-scheduler', 'Start a second cluster, for a scheduler of your own'],
  ],
  async run(values, terminal) {
    const name = values.cluster ?? DEFAULT_CLUSTER;
    const config = await configFrom(values, terminal, readState(name) === undefined);
    checkFiles(config, values['no-stages'], values.config);
    const kwokctl = deepMerge(config.kwokctl, {
      runtime: values.runtime,
      kubeVersion: values['kube-version'],
      disableKubeScheduler: values['no-scheduler'],
      prometheusPort: values['prometheus-port'],
    });
    const [kwok, seed] = [withKwokFlags(config.kwok, values), values.seed ?? config.seed];
    const stages = values['no-stages'] ? [] : config.stages;
    const cluster = await clusterUp(name, { ...config, kwokctl, kwok, stages, seed }, startOptions(terminal));
    await adaptToPresentSize(cluster, { onNotice: terminal.say });
    terminal.print(`The local cluster "${cluster.name}" is running at ${serverOf(cluster)}.`);
    terminal.say(describeAccess(cluster));
  },
});

export const stopCommand = defineCommand({
  flags: clusterFlag,
  examples: [['cluster stop', 'Stop the local cluster. "cluster up" starts it again with the same objects']],
  async run({ cluster = DEFAULT_CLUSTER }, terminal) {
    await clusterStop(cluster);
    terminal.print(`The local cluster "${cluster}" is stopped, and keeps its objects.`);
  },
});

export const downCommand = defineCommand({
  flags: clusterFlag,
  examples: [['cluster down', 'Stop the local cluster and delete its data']],
  async run({ cluster = DEFAULT_CLUSTER }, terminal) {
    terminal.print(
      (await clusterDown(cluster)) ? `The local cluster "${cluster}" is gone.` : absent(cluster),
    );
  },
});

export const listCommand = defineCommand({
  flags: outputFlag,
  examples: [['cluster list', 'Name each local cluster, and say whether it runs']],
  run(_, terminal) {
    const clusters = listClusters();
    const rows = clusters.map(({ name, state, kubeVersion = '-', server = '-' }) => [
      name,
      state,
      kubeVersion,
      server,
    ]);
    const table = formatTable({ head: ['NAME', 'STATE', 'KUBERNETES', 'SERVER'], rows });
    terminal.printResult({ clusters }, rows.length > 0 ? table : 'There is no local cluster.');
  },
});

export const statusCommand = defineCommand({
  flags: { ...clusterFlag, ...outputFlag },
  examples: [
    ['cluster status', 'List the components. The exit code is 1 if one is stopped or has fallen behind'],
  ],
  async run({ cluster: name = DEFAULT_CLUSTER, output }, terminal) {
    const state = readState(name);
    const components = state ? componentsOf(state) : [];
    const running = state !== undefined && components.every((component) => component.running);
    const behind = state ? await findTroublesOfRunning(state) : [];
    if (output)
      terminal.printJson({
        name,
        running,
        behind,
        large: state && (state.isLarge ?? false),
        server: state && serverOf(state),
        kubeconfig: state && kubeconfigOf(state),
        runtime: state && (state.settings.kwokctl.runtime ?? 'binary'),
        kindCluster: state?.kind?.name,
        with: state?.settings.with,
        components,
      });
    else if (!state) terminal.print(absent(name));
    else {
      const rows = components.map(
        ({ name: COMPONENT, running: isUp, paused, pid: PID = '-', port: PORT = '-' }) => ({
          COMPONENT,
          STATE: behind.some(({ component }) => component === COMPONENT)
            ? 'behind'
            : isUp
              ? 'running'
              : paused
                ? 'paused'
                : 'stopped',
          PID,
          PORT,
        }),
      );
      terminal.print(formatTable(tableOf(rows)));
      for (const trouble of behind) terminal.warn(describeComponentTrouble(trouble));
      if (state.isLarge) terminal.print(describeSize(state));
      const { runtime = 'binary' } = state.settings.kwokctl;
      if (runtime !== 'binary') terminal.print(`Runtime: ${runtime}`);
      if (state.kind) terminal.print(`Name in kind: ${state.kind.name}`);
      const { stages = [] } = state.settings;
      if (stages.length > 0)
        terminal.print(`Stages: ${stages.map(({ metadata }) => metadata.name).join(', ')}`);
      if (state.settings.with?.length) terminal.print(`With: ${state.settings.with.join(', ')}`);
    }
    return running && behind.length === 0 ? EXIT.ok : EXIT.failed;
  },
});

export const kubeconfigCommand = defineCommand({
  flags: { ...clusterFlag, raw: toggle('Print the file itself, credentials included, in place of its path') },
  examples: [
    ['cluster kubeconfig', 'Print the path, for use in export KUBECONFIG="$(fake-nodes cluster kubeconfig)"'],
  ],
  async run({ cluster = DEFAULT_CLUSTER, raw }, terminal) {
    const path = kubeconfigOf(requireState(cluster));
    await terminal.stream(raw ? createReadStream(path) : [`${path}\n`]);
  },
});

const LOGS = [...COMPONENTS, 'audit'] as const;

export const logsCommand = defineCommand({
  flags: {
    ...clusterFlag,
    tail: one(
      wholeNumber(1, 1_000_000),
      'Print only this many lines from the end (default: the whole log of one component, or 10 lines of each)',
    ),
  },
  choices: LOGS,
  examples: [
    ['cluster logs kube-scheduler', `Print one log. The choices are ${COMPONENTS.join(', ')} or audit`],
  ],
  async run({ cluster = DEFAULT_CLUSTER, tail }, terminal, [word]) {
    const state = requireState(cluster);
    if (state.kind) await (await import('../../cluster/runtime/kind/kind.js')).copyKindLogs(state, word);
    if (word === undefined) {
      const files = enabledComponents(state.settings)
        .map((component) => logFileOf(state, component))
        .filter(existsSync);
      for (const file of files) terminal.print(`==> ${file} <==\n${logTail(file, tail ?? 10)}`);
      return;
    }
    const component = at('component', () => oneOf(LOGS)(word));
    const file = logFileOf(state, component);
    if (!existsSync(file)) throw new InputError(`this cluster has no log of ${word}`);
    await terminal.stream(tail ? [`${logTail(file, tail)}\n`] : createReadStream(file));
  },
});

/** Refuses files that hold only a fleet or a scenario, which would do nothing here, and Stages beside --no-stages. */
function checkFiles(config: Config, dropsStages: boolean | undefined, files: string[]): void {
  const { fleet, scenario, lifecycle, stages, scheduler, kwok, kwokctl, componentsPatches } = config;
  const settings = withoutEmpty({ lifecycle, stages, scheduler, kwok, kwokctl, componentsPatches });
  if ((fleet ?? scenario) && Object.keys(settings).length === 0)
    throw new InputError(
      `these files hold no settings for a cluster. Give them to "${scenario ? 'play' : 'create'} --local"`,
    );
  if (dropsStages && stages && files.length > 0)
    throw new InputError('--no-stages would drop the Stages of these files too');
}

function absent(name: string): string {
  const others = clusterNames();
  return `There is no local cluster "${name}".${others.length > 0 ? ` These exist: ${others.join(', ')}.` : ''}`;
}
