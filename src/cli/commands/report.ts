import { RECORDING_FORMAT } from '../../results/recording/format.js';
import { readResults, reportOn } from '../../results/results.js';
import { defineCommand, refuseFlags } from '../command.js';
import { benchGateFlags, criteriaFrom, resultFlags } from '../flags/results.js';
import { deliverReport } from '../output/results.js';

export default defineCommand({
  flags: { ...resultFlags, ...benchGateFlags },
  examples: [
    ['report before.json after.json', 'Compare two recordings, or two benchmarks'],
    [
      'report run.json --baseline main.json --markdown pr.md',
      'Compare a saved result with a baseline, and write a comment for a pull request',
    ],
    ['report shard-*.json --out all.json', 'Merge the shards of one benchmark'],
  ],
  async run(values, terminal, names, typed) {
    const sources = await Promise.all(names.map(async (name) => ({ name, data: await readResults(name) })));
    const format = [sources[0]?.data].flat()[0]?.format ?? RECORDING_FORMAT;
    if (format === RECORDING_FORMAT)
      refuseFlags(typed, Object.keys(benchGateFlags), 'is for benchmarks. A recording takes --expect');
    const criteria = await criteriaFrom(format, values, names);
    const isJudged = Boolean(criteria.baseline ?? criteria.expect?.length);
    // Expectations that a saved run missed are no failure of this command, unless it was asked to judge.
    return deliverReport(reportOn(sources, isJudged ? criteria : undefined), values, terminal, isJudged);
  },
});
