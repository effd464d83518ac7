import { InputError } from '../../errors.js';
import { fieldsOf } from '../../fields.js';
import { BENCH_FORMAT, resultIn } from '../../results/benchmark/format.js';
import { mergeShards } from '../../results/benchmark/merge.js';
import { judgedAnew } from '../../results/recording/expect.js';
import { labelled, recordingsIn } from '../../results/recording/files.js';
import { readSaved } from '../../yaml/read.js';
import { defineCommand, EXIT } from '../command.js';
import { gateFlags, gatesFrom, reportFlags, reportResults } from '../output/bench-output.js';
import { expectFlag, reportRecordings } from '../output/recording-output.js';
import { checkDeliverable } from '../output/result-files.js';

export default defineCommand({
  flags: { ...expectFlag, ...reportFlags },
  examples: [
    ['report before.json after.json', 'Compare two recordings, or two benchmarks'],
    ['report run.json --html report.html', 'Make the page of a saved result'],
  ],
  async run(values, terminal, names) {
    const files = await Promise.all(
      [...new Set(names)].map(async (name) => ({ name, data: await readSaved(name) })),
    );
    const benchmarks = files.filter(({ data }) => fieldsOf(data).format === BENCH_FORMAT);
    await checkDeliverable(benchmarks[0] ? 'benchmark' : 'recording', values, names);
    if (benchmarks.length === files.length) {
      if (values.expect.length > 0)
        throw new InputError(
          '--expect is for recordings. A benchmark takes --max-p99, --min-rate and --baseline',
        );
      const results = files.map(({ name, data }) => ({ name, result: resultIn(data, name) }));
      return reportResults(mergeShards(results), await gatesFrom(values), values, terminal);
    }
    if (benchmarks[0])
      throw new InputError(
        `${benchmarks[0].name} is a benchmark, which cannot be compared with other results`,
      );
    const gate = (Object.keys(gateFlags) as (keyof typeof gateFlags)[]).find(
      (flag) => values[flag] !== undefined,
    );
    if (gate) throw new InputError(`--${gate} is for benchmarks. A recording takes --expect`);

    const saved = labelled(files.map(({ name, data }) => ({ name, recordings: recordingsIn(data, name) })));
    const recordings =
      values.expect.length > 0 ? saved.map((recording) => judgedAnew(recording, values.expect)) : saved;
    const [only] = recordings;
    const isSingle = only && files.length === 1 && !Array.isArray(files[0]?.data);
    const code = await reportRecordings(isSingle ? only : recordings, values, terminal);
    // What a run missed in its time is no failure of this command.
    return code === EXIT.threshold && values.expect.length === 0 ? EXIT.ok : code;
  },
});
