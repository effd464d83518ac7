import { formatCount, plural } from '../../message.js';
import type { WriteResult } from '../../write/engine/tally.js';
import { writeFleet } from '../../write/write.js';
import { defineCommand, type Values } from '../command.js';
import { connector, consentFrom } from '../connect.js';
import { fleetFrom, readConfig, specFrom } from '../flags/fleet.js';
import { localFlags, paceFlags, toggle, waitFlags } from '../flags/shared.js';
import { reportSummary, withSummaryOnFailure } from '../output/summary.js';
import type { Terminal } from '../output/terminal.js';
import { runWrite, writeFlags } from '../write-fleet.js';

const flags = {
  'dry-run': toggle('Print what would change, and change nothing', {
    excludes: Object.keys({ ...waitFlags, ...paceFlags, ...localFlags, 'keep-alive': true }),
  }),
  prune: toggle("Also delete the fleet's groups that are no longer in the config"),
  ...writeFlags,
};

export default defineCommand({
  flags,
  common: ['count', 'pods', 'config', 'name', 'local', 'wait'],
  examples: [
    ['apply --count 1000', 'Grow or shrink the fleet to 1,000 nodes'],
    ['apply -f fleet.yaml --prune --dry-run', 'See what a changed config would do'],
  ],
  run(values, terminal) {
    return values['dry-run']
      ? printPlan(values, terminal)
      : runWrite(values, terminal, { mode: 'apply', prune: values.prune });
  },
});

interface Step extends Pick<WriteResult, 'action' | 'kind'> {
  count: number;
  first: string;
  last: string;
}

async function printPlan(values: Values<typeof flags>, terminal: Terminal): Promise<number> {
  const config = await readConfig(values.config, terminal);
  const fleet = await fleetFrom(await specFrom(values, config), terminal, { shard: values.shard });
  const steps = new Map<string, Step>();
  const planning = writeFleet(connector(values, terminal), fleet, {
    mode: 'apply',
    kubelet: config,
    consent: consentFrom({ ...values, yes: values.yes ?? false }, terminal),
    dryRun: true,
    prune: values.prune,
    ...terminal.hooks,
    onProgress({ result: { action, kind, name } }) {
      if (action === 'unchanged') return;
      const key = `${action} ${kind} ${name.replace(/\d+$/, '')}`;
      const step = steps.get(key) ?? { action, kind, count: 0, first: name, last: name };
      steps.set(key, { ...step, count: step.count + 1, last: name });
    },
  });
  const summary = await withSummaryOnFailure(planning, fleet.name, terminal);
  const plan = [...steps.values()];
  const lines = plan.map(
    ({ action, kind, count, first, last }) =>
      `${action.slice(0, -1)} ${plural(count, kind)}: ${count > 1 ? `${first} ... ${last}` : first}`,
  );
  const ending = `Dry run of fleet "${fleet.name}": ${formatCount(summary.unchanged)} unchanged. Nothing was written.`;
  const result = { ...summary, dryRun: true, plan };
  return reportSummary(result, terminal, [...lines, ending].join('\n'));
}
