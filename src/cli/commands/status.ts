import { dnsLabel } from '../../api/names.js';
import { RESOURCES } from '../../api/requests.js';
import { describeComponentTrouble } from '../../cluster/health.js';
import { describeMissingAddon } from '../../cluster/missing-addons.js';
import { KWOK_KEY } from '../../fleet/labels.js';
import type { Connect } from '../../kube/http/connection.js';
import { formatCount, plural } from '../../message.js';
import { formatTable } from '../../results/presentation.js';
import type { FleetStatus, Placement, Status } from '../../status/result.js';
import { readStatus, watchStatus } from '../../status/status.js';
import { defineCommand, one } from '../command.js';
import { connector } from '../connect.js';
import { readFleet } from '../flags/fleet.js';
import { configFlag, connectionFlags, outputFlag, toggle } from '../flags/shared.js';
import { Terminal } from '../output/terminal.js';

export default defineCommand({
  flags: {
    name: one(dnsLabel, "Show only this fleet (default: the config's fleet, or all fleets)"),
    watch: toggle('Keep showing the status as it changes, until Ctrl-C', { alias: 'w' }),
    ...configFlag,
    ...outputFlag,
    ...connectionFlags,
  },
  common: ['name', 'config', 'local', 'output'],
  examples: [
    [
      'status --local',
      'Show ready nodes, pods by phase, how full each group and zone is, and why pods are Pending',
    ],
    ['status --local --watch', 'Keep that up to date, while a scenario plays in another terminal'],
  ],
  async run(values, terminal) {
    const fleet = await readFleet(values.config, terminal);
    const only = values.name ?? fleet?.name;
    if (values.watch) {
      await watch(connector(values, terminal), only, terminal);
      return;
    }
    const status = await readStatus(connector(values, terminal), { fleet: only });
    terminal.printResult(status, describeStatus(status, only));
    for (const warning of warningsOf(status)) terminal.warn(warning);
  },
});

/** On a terminal each status replaces the last. Elsewhere it follows the last: as text under its time, or as one line of JSON. */
async function watch(connect: Connect, fleet: string | undefined, terminal: Terminal): Promise<void> {
  const isRedrawn = terminal.host.stdout.isTTY && !terminal.wantsJson;
  const show = (status: Status): void => {
    const text = `${new Date().toTimeString().slice(0, 8)}\n${describeStatus(status, fleet)}\n`;
    terminal.print(terminal.wantsJson ? JSON.stringify(status) : (isRedrawn ? CLEAR_SCREEN : '') + text);
    for (const warning of warningsOf(status)) terminal.warn(warning);
  };
  const signal = AbortSignal.any([terminal.signal, terminal.readerGone]);
  await watchStatus(connect, { fleet, signal }, show).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}

const CLEAR_SCREEN = '\x1b[H\x1b[2J';

function describeStatus(status: Status, only: string | undefined): string {
  if (status.fleets.length > 0)
    return [...status.fleets.map(describeFleet), ...describePending(status)].join('\n\n');
  return only === undefined
    ? 'There are no fleets in this cluster.'
    : `There is no fleet "${only}" with nodes or pods.`;
}

function warningsOf({ fleets, pending, wants = [], behind = [] }: Status): string[] {
  const lacking = pending.reduce((sum, { lackToleration }) => sum + lackToleration, 0);
  const warnings = fleets
    .filter(({ keptAlive }) => keptAlive === false)
    .map(
      ({ name }) =>
        `nothing acts as the kubelet of fleet "${name}": no lease of its nodes is being renewed. Start "fake-nodes run", or "fake-nodes cluster up" for the local cluster`,
    );
  if (lacking > 0)
    warnings.push(
      `${plural(lacking, 'Pending pod')} cannot go to fake nodes without the toleration { key: ${KWOK_KEY}, operator: Exists }. Add it, or apply the fleet with --no-taint`,
    );
  return [...behind.map(describeComponentTrouble), ...warnings, ...wants.map(describeMissingAddon)];
}

function describeFleet(fleet: FleetStatus): string {
  const resources = RESOURCES.filter((name) => fleet.resources[name].allocatable > 0);
  const table = (title: string, parts: FleetStatus['groups']): string[] => {
    const head = [title, 'READY', 'EMPTY', 'FULL', ...resources.map((name) => name.toUpperCase())];
    const rows = parts.map((part) => [
      part.name,
      `${formatCount(part.ready)}/${formatCount(part.nodes)}`,
      formatCount(part.empty),
      formatCount(part.full),
      ...resources.map((name) => bar(part.resources[name])),
    ]);
    return rows.length > 0 ? [formatTable({ head, rows })] : [];
  };
  const failed = fleet.failed > 0 ? ` (${formatCount(fleet.failed)} failed on purpose)` : '';
  const unready =
    fleet.podsNotReady > 0 ? ` (${formatCount(fleet.podsNotReady)} of the Running are not ready)` : '';
  const podRows = fleet.podGroups.map(({ name, pods }) => [name, describePhases(pods)]);
  return [
    `Fleet "${fleet.name}": ${formatCount(fleet.ready)} of ${plural(fleet.nodes, 'node')} ready${failed}. Pods: ${describePhases(fleet.pods)}${unready}.`,
    ...table('NODE GROUP', fleet.groups),
    ...table('ZONE', fleet.zones).map(
      (text) => `${text}\nSkew across zones: ${plural(fleet.zoneSkew, 'pod')}`,
    ),
    ...(podRows.length > 0 ? [formatTable({ head: ['POD GROUP', 'PODS'], rows: podRows })] : []),
  ].join('\n\n');
}

function describePending({ pending }: Status): string[] {
  const rows = pending.map(({ count, first, reason }) => [formatCount(count), first, reason]);
  return rows.length > 0 ? [formatTable({ head: ['PENDING', 'FIRST', 'REASON'], rows })] : [];
}

function describePhases(pods: Record<string, number>): string {
  const phases = Object.entries(pods).map(([phase, count]) => `${formatCount(count)} ${phase}`);
  return phases.join(', ') || 'none';
}

function bar({ allocatable, share }: Placement['resources']['cpu']): string {
  if (allocatable === 0) return '-';
  const filled = Math.min(8, Math.round(share * 8));
  return `${'█'.repeat(filled)}${'░'.repeat(8 - filled)} ${String(Math.round(share * 100)).padStart(3)}%`;
}
