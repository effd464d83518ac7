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
    output: one(oneOf(FORMATS), 'yaml (default), json (a List) or jsonl', { alias: 'o' }),
    ...namespaceFlag,
    ...shardFlag,
  },
  examples: [
    ['render --count 100 | kubectl apply -f -', 'Create nodes through kubectl'],
    ['render --count 1 --template node.yaml', 'See what a template gives'],
  ],
  async run(values, terminal) {
    const spec = await specFrom(values, await readConfig(values.config, terminal));
    const fleet = await fleetFrom(spec, terminal, { shard: values.shard, nodeTrials: NODE_TRIALS });
    await terminal.stream(serialize(fleetObjects(fleet, values.namespace), values.output ?? 'yaml'));
  },
});
