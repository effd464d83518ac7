import { dnsLabel, objectName } from '../../api/names.js';
import { failureMode } from '../../config/failure-mode.js';
import { objectCount, seedNumber } from '../../config/fleet/schema.js';
import { labelSelector } from '../../config/kwok/schema.js';
import { withoutEmpty } from '../../maps.js';
import { formatCount, plural } from '../../message.js';
import type { Displacement } from '../../outage/displaced-pods.js';
import { failFakeNodes, recoverFakeNodes } from '../../outage/outage.js';
import type { Selection } from '../../outage/selection.js';
import type { WriteOptions } from '../../write/engine/writer.js';
import { commaList, duration, percentage } from '../../yaml/scalars.js';
import { defineCommand, EXIT, many, one, type Values } from '../command.js';
import { connector } from '../connect.js';
import { allFleetsFlag, connectionFlags, outputFlag, paceFlags, toggle, zoneList } from '../flags/shared.js';
import { commandLine } from '../output/advice.js';
import { statusLine } from '../output/progress.js';
import { reportSummary, withSummaryOnFailure } from '../output/summary.js';
import type { Terminal } from '../output/terminal.js';

const sharedFlags = {
  name: one(dnsLabel, 'Name of the fleet (default: the only fleet, or fake if there are several)', {
    rivals: ['all-fleets'],
  }),
  ...allFleetsFlag,
  node: many(commaList(objectName), 'Choose the node with this name (repeatable)'),
  selector: one(labelSelector, 'Choose among the nodes that match this label selector', { alias: 'l' }),
  zone: many(zoneList, 'Choose among the nodes in this zone (repeatable)', { alias: 'zones' }),
  count: one(objectCount, 'Choose this many nodes at random', { hasNoVariable: true }),
  percent: one(percentage, 'Choose this percentage of the nodes at random'),
  seed: one(seedNumber, 'Seed for the random choice of --count and --percent (default: 0)', {
    needs: ['count', 'percent'],
  }),
  ...paceFlags,
  ...outputFlag,
  ...connectionFlags,
};

export const failCommand = defineCommand({
  flags: {
    mode: one(
      failureMode,
      'How the nodes fail: unreachable if the machine dies, or not-ready if its kubelet reports a problem (default: unreachable)',
    ),
    detect: one(duration, 'Time until Kubernetes sees the failure (default: about 50s, or 0s if not-ready)'),
    'taint-at-once': toggle(
      'Start evicting from all the nodes at once. Kubernetes starts on one node per zone every 10 s',
    ),
    for: one(duration, 'Recover the nodes after this long. "run" must be running to do that'),
    wait: toggle('Wait until the displaced pods run elsewhere, and report how long that took'),
    timeout: one(duration, 'How long --wait may take (default: 10m, plus 10s for each node)', {
      needs: ['wait'],
    }),
    ...sharedFlags,
  },
  common: ['zone', 'percent', 'count', 'node', 'selector', 'name', 'seed', 'local'],
  examples: [
    ['fail --zone eu-west-1a --wait', 'Take a zone down, and time the recovery'],
    ['fail --zone a --detect 0s --taint-at-once', 'Take a zone down with no delays, for a test'],
    ['fail --percent 10 --for 2m', 'Take a tenth of the nodes down for two minutes'],
    ['fail --node fake-node-000007', 'Take one node down'],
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
          `Waiting until the pods of ${plural(nodes, 'node')} run elsewhere. Unless their tolerations say otherwise, Kubernetes evicts them ${values.detect === undefined ? 'after about six minutes' : 'five minutes after it has noticed'}.`,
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
  common: ['zone', 'percent', 'count', 'node', 'selector', 'name', 'seed', 'local'],
  examples: [
    ['recover', 'Bring back the nodes that "fail" took down'],
    ['recover --zone eu-west-1a', 'Bring back only the nodes of one zone'],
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
    replaced > 0
      ? `\nTime until a replacement ran: p50 ${seconds.p50} s, p99 ${seconds.p99} s, max ${seconds.all} s`
      : '';
  const strays =
    stranded > 0
      ? `, ${formatCount(stranded)} will not be replaced (bare pods, or those of a StatefulSet or a failed Job)`
      : '';
  const back = returned > 0 ? `, ${formatCount(returned)} came back with their nodes` : '';
  return `${plural(displaced, 'pod')} displaced: ${formatCount(replaced)} run elsewhere, ${formatCount(unplaced)} could not be placed${strays}${back}.${times}`;
}
