import { dnsLabel } from '../../api/names.js';
import { objectCount, seedNumber } from '../../config/fleet-schema.js';
import { selectorText } from '../../config/kwok-schema.js';
import { InputError } from '../../errors.js';
import { failNodes, recoverNodes } from '../../outage/change-nodes.js';
import { type Displacement, observeDisplacement } from '../../outage/displacement.js';
import { type Selection, selectNodes } from '../../outage/selection.js';
import { formatCount, plural } from '../../wording.js';
import type { Summary } from '../../write/tally.js';
import { duration, percentage } from '../../yaml/scalars.js';
import { defineCommand, EXIT, many, one, type Values } from '../command.js';
import { connector } from '../connect.js';
import { connectionFlags, nonEmpty, outputFlag, paceFlags, toggle, zoneList } from '../flags.js';
import { reportSummary } from '../summary.js';

const sharedFlags = {
  name: one(dnsLabel, "Only this fleet's nodes (default: all fake nodes)"),
  selector: one((text) => selectorText(nonEmpty(text)), 'Only nodes with these labels', { alias: 'l' }),
  zone: many(zoneList, 'Only nodes in this zone; repeatable'),
  count: one(objectCount, 'So many of them'),
  percent: one(percentage, 'This share of them'),
  seed: one(seedNumber, 'Seed of the draw for --count and --percent (default: 0)'),
  ...paceFlags,
  ...outputFlag,
  ...connectionFlags,
};

/** Pods stay on a dead node for five minutes by default. */
const DEFAULT_TIMEOUT_MS = 10 * 60_000;

export const fail = defineCommand({
  flags: {
    for: one(duration, 'Have "run" recover the nodes after this long'),
    wait: toggle('Wait until the displaced pods run elsewhere, and report how long that took'),
    timeout: one(duration, 'How long to wait (default: 10m)'),
    ...sharedFlags,
  },
  examples: [
    ['fail --zone eu-west-1a --wait', 'Take a zone down, and time the recovery'],
    ['fail --percent 10 --for 2m', 'A tenth of the nodes, for two minutes'],
  ],
  run(values, terminal) {
    const selection = selectionFrom(values);
    const { selector, zones, count, share } = selection;
    if ([selector, zones, count, share].every((choice) => choice === undefined)) {
      throw new InputError('say which nodes: --selector, --zone, --count or --percent (100 for all)');
    }
    return connector(
      values,
      terminal,
    )(async (connection) => {
      const { signal } = terminal;
      const nodes = await selectNodes({ connection, signal }, selection, 'fail');
      const names = nodes.map(({ metadata }) => metadata.name).sort();
      const outageMs = values.for ?? Infinity;
      const takeDown = (): Promise<Summary> => failNodes(connection, nodes, outageMs, { ...values, signal });
      const { summary, pods } = values.wait
        ? await observeDisplacement(connection, new Set(names), takeDown, {
            timeoutMs: values.timeout ?? DEFAULT_TIMEOUT_MS,
            outageMs,
            signal,
          })
        : { summary: await takeDown(), pods: undefined };

      const lines = [
        `Took ${plural(summary.updated, 'node')} down.`,
        ...(pods ? [describeDisplacement(pods)] : []),
      ];
      const result = { ...summary, nodes: names, pods };
      const code = reportSummary(result, terminal, values.output === 'json', lines.join('\n'));
      if (terminal.wasInterrupted) return EXIT.interrupted;
      if (code !== EXIT.ok || !pods?.waiting) return code;
      terminal.error(
        `timed out with no replacement yet for ${plural(pods.waiting, 'pod')}. A pod stays on a dead node for its tolerationSeconds, 300 by default`,
      );
      return EXIT.failed;
    });
  },
});

export const recover = defineCommand({
  flags: sharedFlags,
  examples: [
    ['recover', 'Bring back every node that "fail" took down'],
    ['recover --zone eu-west-1a', 'Only those of one zone'],
  ],
  run(values, terminal) {
    const selection = selectionFrom(values);
    return connector(
      values,
      terminal,
    )(async (connection) => {
      const { signal } = terminal;
      const nodes = await selectNodes({ connection, signal }, selection, 'recover');
      const result = {
        ...(await recoverNodes(connection, nodes, { ...values, signal })),
        nodes: nodes.map(({ metadata }) => metadata.name).sort(),
      };
      return reportSummary(
        result,
        terminal,
        values.output === 'json',
        `Brought ${plural(result.updated, 'node')} back.`,
      );
    });
  },
});

function selectionFrom({
  name,
  selector,
  zone,
  count,
  percent,
  seed,
}: Values<typeof sharedFlags>): Selection {
  if (count !== undefined && percent !== undefined)
    throw new InputError('give --count or --percent, not both');
  return {
    fleet: name,
    selector,
    zones: zone.length > 0 ? zone.flat() : undefined,
    count,
    share: percent,
    seed,
  };
}

function describeDisplacement({
  displaced,
  replaced,
  unplaced,
  stranded,
  returned,
  seconds,
}: Displacement): string {
  const times =
    replaced > 0 ? ` (after p50 ${seconds.p50} s, p99 ${seconds.p99} s, all ${seconds.all} s)` : '';
  const strays = stranded > 0 ? `, ${formatCount(stranded)} have no controller that would replace them` : '';
  const back = returned > 0 ? `, ${formatCount(returned)} came back with their nodes` : '';
  return `${plural(displaced, 'pod')} displaced: ${formatCount(replaced)} run elsewhere${times}, ${formatCount(unplaced)} could not be placed${strays}${back}.`;
}
