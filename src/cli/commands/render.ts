import { fleetObjects } from '../../fleet/fleet.js';
import { oneOf } from '../../yaml/scalars.js';
import { FORMATS, serialize } from '../../yaml/serialize.js';
import { defineCommand, one } from '../command.js';
import { fleetFlags, fleetFrom, readConfig, specFrom } from '../flags/fleet.js';
import { namespaceFlag, shardFlag } from '../flags/shared.js';

/** How many nodes of each group are checked before the first is printed. */
const NODE_TRIALS = 10_000;

export default defineCommand({
  flags: {
    ...fleetFlags,
    output: one(
      oneOf(FORMATS),
      'Output format: yaml, json for one List, or jsonl for one object per line (default: yaml)',
      { alias: 'o' },
    ),
    ...namespaceFlag,
    ...shardFlag,
  },
  common: ['count', 'pods', 'config', 'output'],
  examples: [
    ['render --count 100 | kubectl apply -f -', 'Create nodes through kubectl'],
    ['render --count 1 --template node.yaml', 'See the Node that a template produces'],
  ],
  async run(values, terminal) {
    const spec = await specFrom(values, await readConfig(values.config, terminal));
    const fleet = await fleetFrom(spec, terminal, { shard: values.shard, nodeTrials: NODE_TRIALS });
    await terminal.stream(serialize(fleetObjects(fleet, values.namespace), values.output ?? 'yaml'));
  },
});
