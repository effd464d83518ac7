import { isRunning } from '../cluster/daemon.js';
import { localClusterAt } from '../cluster/state.js';
import type { Config } from '../config/load.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/connection.js';
import { isKeptAlive } from '../observe/heartbeat.js';
import type { CreateOptions } from '../write/create.js';
import { describeFailure, INTERRUPTED, type Summary } from '../write/tally.js';
import { waitForFleet } from '../write/wait.js';
import { EXIT, type Values } from './command.js';
import { describeAccess, makesLocal, wantsLocal, connector } from './connect.js';
import {
  connectionFlags,
  namespaceFlag,
  outputFlag,
  paceFlags,
  shardFlag,
  toggle,
  waitFlags,
  yesFlag,
} from './flags.js';
import { fleetFlags, fleetFrom, readConfig, specFrom } from './fleet-flags.js';
import { withProgress } from './progress.js';
import { describeSummary, reportSummary } from './summary.js';
import type { Terminal } from './terminal.js';

export const writeFlags = {
  ...fleetFlags,
  ...waitFlags,
  'keep-alive': toggle(
    'Keep the nodes Ready and run their pods, in the background, until the fleet is deleted',
  ),
  ...paceFlags,
  ...shardFlag,
  ...yesFlag,
  ...outputFlag,
  ...namespaceFlag,
  ...connectionFlags,
};

type WriteValues = Values<typeof writeFlags>;
type Write = (connection: Connection, fleet: BuiltFleet, options: CreateOptions) => Promise<Summary>;

/** What `create` and `apply` share: load, connect, write, keep alive, wait, report. */
export async function writeFleet(values: WriteValues, terminal: Terminal, write: Write): Promise<number> {
  const { concurrency, rate, shard } = values;
  const readsKwokDefaults = wantsLocal(values) ? makesLocal(values) : values['keep-alive'];
  const config = await readConfig(values.config, terminal, readsKwokDefaults);
  const fleet = await fleetFrom(await specFrom(values, config), terminal, { shard });

  return connector(
    values,
    terminal,
    config,
  )(async (connection) => {
    const cluster = wantsLocal(values) ? localClusterAt(connection.target) : undefined;
    const started = performance.now();
    const local = cluster ?? localClusterAt(connection.target);
    const hasLocalRun = isRunning(local?.processes.run);
    if (local && hasLocalRun && !cluster) await configureLocalRun(local.name, config);
    const keepsAlive = values['keep-alive'] === true && !hasLocalRun;
    const summary = await withProgress(terminal, (onProgress) =>
      write(connection, fleet, {
        ...{ concurrency, rate, onProgress, signal: terminal.signal, onWarning: terminal.warn },
        confirm: (question) => values.yes ?? terminal.confirm(question),
        onPrepared: keepsAlive ? () => keepAlive(connection, fleet, config, terminal) : undefined,
      }),
    );
    const asJson = values.output === 'json';
    if (summary.failed > 0 || summary.stopped !== undefined) return reportSummary(summary, terminal, asJson);
    if (!asJson) terminal.print(describeSummary(summary));
    if (!hasLocalRun && !keepsAlive) await warnIfUnattended(connection, fleet, started, terminal);

    const waiting = { started, timeoutMs: values.timeout, signal: terminal.signal };
    const readiness = values.wait ? await waitForFleet(connection, fleet, waiting) : {};
    if (asJson) terminal.printJson({ ...summary, ...readiness });
    else if (readiness.readySeconds !== undefined)
      terminal.print(`Ready after ${readiness.readySeconds.toFixed(1)} s.`);
    if (readiness.stopped === INTERRUPTED) return EXIT.interrupted;
    if (readiness.stopped !== undefined) {
      terminal.error(readiness.stopped);
      for (const failure of readiness.notReady ?? []) terminal.error(describeFailure(failure, 'not ready'));
      return EXIT.failed;
    }
    if (cluster && !asJson) terminal.say(describeAccess(cluster));
    return EXIT.ok;
  });
}

/** A local cluster that was reached through a kubeconfig takes the simulation's settings, as it does with --local. */
async function configureLocalRun(name: string, { kwok, lifecycle }: Config): Promise<void> {
  if (!lifecycle && Object.keys(kwok).length === 0) return;
  const { clusterUp } = await import('../cluster/cluster.js');
  await clusterUp(name, { kwok, lifecycle, kwokctl: {}, componentsPatches: [] });
}

async function keepAlive(
  connection: Connection,
  fleet: BuiltFleet,
  config: Config,
  terminal: Terminal,
): Promise<void> {
  const { startBackgroundRun } = await import('../cluster/background-run.js');
  const { pid, logFile } = await startBackgroundRun(
    { target: connection.target, fleet: fleet.name, shard: fleet.shard },
    connection.options,
    config,
  );
  terminal.say(`Process ${pid} keeps the fleet alive until it is deleted. Its log: ${logFile}`);
}

/** The time that `run` gets to answer the first node with a lease. */
const ANSWER_MS = 600;

async function warnIfUnattended(
  connection: Connection,
  fleet: BuiltFleet,
  started: number,
  terminal: Terminal,
): Promise<void> {
  const first = fleet.groups.find(({ kind, count }) => kind === 'Node' && count > 0)?.nameAt(0);
  if (first === undefined || fleet.shard) return;
  if ((await isKeptAlive(connection, first, started + ANSWER_MS - performance.now())) !== false) return;
  terminal.warn(
    'nothing is keeping these nodes alive, so they turn NotReady in about a minute and their pods stay Pending. ' +
      'Run "fake-nodes run" against this cluster, or pass --keep-alive',
  );
}
