import { dnsLabel, objectName } from '../../api/names.js';
import { failureMode } from '../../config/failure-mode.js';
import { objectCount, seedNumber } from '../../config/fleet/schema.js';
import { labelSelector } from '../../config/kwok/schema.js';
import { withoutEmpty } from '../../maps.js';
import { formatCount, plural } from '../../message.js';
import type { Displacement } from '../../outage/displaced-pods.js';
import { recoverFakeNodes, failFakeNodes } from '../../outage/outage.js';
import type { Selection } from '../../outage/selection.js';
import type { WriteOptions } from '../../write/engine/writer.js';
import { commaList, duration, percentage } from '../../yaml/scalars.js';
import { defineCommand, EXIT, many, one, type Values } from '../command.js';
import { connector } from '../connect.js';
import { allFleetsFlag, connectionFlags, outputFlag, paceFlags, toggle, zoneList } from '../flags/shared.js';
import { commandLine } from '../output/advice.js';
import { statusLine } from '../output/progress.js';
import { withSummaryOnFailure, reportSummary } from '../output/summary.js';
import type { Terminal } from '../output/terminal.js';

const sharedFlags = {
  name: one(dnsLabel, 'The fleet (default: the only one, else fake)', { rivals: ['all-fleets'] }),
  ...allFleetsFlag,
  node: many(commaList(objectName), 'Only the node of this name; repeatable'),
  selector: one(labelSelector, 'Only nodes with these labels', { alias: 'l' }),
  zone: many(zoneList, 'Only nodes in this zone; repeatable', { alias: 'zones' }),
  count: one(objectCount, 'So many of them', { hasNoVariable: true }),
  percent: one(percentage, 'This share of them'),
  seed: one(seedNumber, 'Seed of the draw for --count and --percent (default: 0)', {
    needs: ['count', 'percent'],
  }),
  ...paceFlags,
  ...outputFlag,
  ...connectionFlags,
};

export const failCommand = defineCommand({
  flags: {
    mode: one(failureMode, 'unreachable: the machine dies (default); not-ready: its kubelet reports trouble'),
    detect: one(duration, 'Time until Kubernetes sees the failure (default: about 50s, or 0s if not-ready)'),
    'taint-at-once': toggle('Start the eviction on all nodes at once, not on one of a zone every 10 s'),
    for: one(duration, 'Have "run" recover the nodes after this long'),
    wait: toggle('Wait until the displaced pods run elsewhere, and report how long that took'),
    timeout: one(duration, 'How long to wait (default: 10m, and 10s for each node)', { needs: ['wait'] }),
    ...sharedFlags,
  },
  examples: [
    ['fail --zone eu-west-1a --wait', 'Take a zone down, and time the recovery'],
    ['fail --zone a --detect 0s --taint-at-once', 'A quick outage, for a test'],
    ['fail --percent 10 --for 2m', 'A tenth of the nodes, for two minutes'],
    ['fail --node fake-node-000007', 'One node, by its name'],
  ],
  async run(values, terminal) {
    const recovery = `To bring them back: ${commandLine(values, 'recover', ...filtersOf(values))}`;
    terminal.exitMessage = `Some nodes may be down. ${recovery}`;
    const failing = failFakeNodes(connector(values, terminal), {
      ...optionsFrom(values, terminal),
      mode: values.mode,
      detectMs: values.detect,
      taintAtOnce: values['taint-at-once'],
      forMs: values.for,
      wait: values.wait,
      timeoutMs: values.timeout,
      onStatus: statusLine(terminal).show,
      onWaiting: (nodes) =>
        terminal.say(
          `Waiting for the pods of ${plural(nodes, 'node')}. By default, Kubernetes evicts them ${values.detect === undefined ? 'after about six minutes' : 'five minutes after it has noticed'}.`,
        ),
    });
    const summary = await withSummaryOnFailure(failing, values.name ?? '', terminal);
    const lines = [
      `Took ${plural(summary.updated, 'node')} down.`,
      ...(summary.pods ? [describeDisplacement(summary.pods)] : []),
      ...(!summary.pods && values.detect === undefined && values.mode !== 'not-ready'
        ? ['As in a real outage, Kubernetes needs about 50 s to notice.']
        : []),
    ];
    const code = reportSummary(summary, terminal, lines.join('\n'));
    if (code !== EXIT.ok && summary.updated > 0 && values.for === undefined)
      terminal.say(`The nodes stay down. ${recovery}`);
    return code;
  },
});

export const recoverCommand = defineCommand({
  flags: sharedFlags,
  examples: [
    ['recover', 'Bring back the nodes that "fail" took down'],
    ['recover --zone eu-west-1a', 'Only those of one zone'],
  ],
  async run(values, terminal) {
    const recovering = recoverFakeNodes(connector(values, terminal), optionsFrom(values, terminal));
    const summary = await withSummaryOnFailure(recovering, values.name ?? '', terminal);
    const line = `Brought ${plural(summary.updated, 'node')} back.`;
    return reportSummary(summary, terminal, line);
  },
});

/** The flags that narrowed the nodes, so that a recovery ends no outage elsewhere. */
function filtersOf(values: Values<typeof sharedFlags>): string[] {
  const { name, node, selector, zone, 'all-fleets': allFleets } = values;
  const filters = { name, node: node.flat().join(), selector, zone: zone.flat().join() };
  return [
    ...Object.entries(filters).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : [])),
    ...(allFleets ? ['--all-fleets'] : []),
  ];
}

function optionsFrom(values: Values<typeof sharedFlags>, terminal: Terminal): Selection & WriteOptions {
  const { name, node, selector, zone, count, percent, seed, concurrency, rate } = values;
  return {
    ...{ selector, count, percent, seed, concurrency, rate },
    ...withoutEmpty({ node: node.flat(), zone: zone.flat() }),
    fleet: name,
    allFleets: values['all-fleets'],
    ...terminal.hooks,
  };
}

function describeDisplacement(pods: Displacement): string {
  const { displaced, replaced, unplaced, stranded, returned, seconds } = pods;
  const times =
    replaced > 0 ? ` (after p50 ${seconds.p50} s, p99 ${seconds.p99} s, all ${seconds.all} s)` : '';
  const strays =
    stranded > 0
      ? `, ${formatCount(stranded)} will not be replaced (bare pods, or those of a StatefulSet or a failed Job)`
      : '';
  const back = returned > 0 ? `, ${formatCount(returned)} came back with their nodes` : '';
  return `${plural(displaced, 'pod')} displaced: ${formatCount(replaced)} run elsewhere${times}, ${formatCount(unplaced)} could not be placed${strays}${back}.`;
}
