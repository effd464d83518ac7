import { benchName, runBench } from '../../bench/bench.js';
import { objectCount } from '../../config/fleet/schema.js';
import { BENCH_FORMAT } from '../../results/benchmark/format.js';
import { reportOn } from '../../results/results.js';
import { commaList, concurrencyNumber, positiveNumber, repeatNumber } from '../../yaml/scalars.js';
import { defineCommand, one } from '../command.js';
import { connector, consentFrom, makesLocal } from '../connect.js';
import { fleetFlags, specFrom } from '../flags/fleet.js';
import { configFrom, requireLocalForKubeletFlags } from '../flags/kubelet.js';
import { benchGateFlags, criteriaFrom, resultFlags } from '../flags/results.js';
import { destinationFlags, toggle, waitFlags } from '../flags/shared.js';
import { commandLine } from '../output/advice.js';
import { deliverReport } from '../output/results.js';

export default defineCommand({
  flags: {
    ...fleetFlags,
    count: one(
      commaList(objectCount),
      'Number of nodes. With a list, such as 1000,5000, each number is measured',
    ),
    concurrency: one(
      commaList(concurrencyNumber),
      'Maximum number of requests in flight. With a list, each number is measured (default: 64)',
    ),
    rate: one(
      commaList(positiveNumber),
      'Send this many requests per second, whether or not the server keeps up. With a list, each rate is measured',
    ),
    repeat: one(repeatNumber, 'How many times to measure each combination of settings (default: 3)', {
      alias: 'runs',
    }),
    'warm-up': one(
      objectCount,
      'How many objects of each group to create before measuring begins (default: 200)',
    ),
    ...waitFlags,
    wait: toggle('Also measure the time until nodes, pods and workloads are ready'),
    ...resultFlags,
    ...benchGateFlags,
    ...destinationFlags,
  },
  common: ['count', 'pods', 'config', 'local', 'concurrency', 'rate', 'wait', 'html'],
  examples: [
    [
      'bench --local --count 1000 --concurrency 4,16,64 --html report.html',
      'Find where the cluster saturates',
    ],
    ['bench -f fleet.yaml --baseline main.json --tolerance 10%', 'Fail CI if a change made it slower'],
  ],
  async run(values, terminal) {
    requireLocalForKubeletFlags(values);
    const config = await configFrom(values, terminal, makesLocal(values));
    // Each count of the sweep scales the config's own proportions.
    const count = config.fleet?.nodes.length ? undefined : values.count?.[0];
    const spec = await specFrom({ ...values, count }, config);
    const criteria = await criteriaFrom(BENCH_FORMAT, values);

    const removalOf = (fleet: string): string => commandLine(values, 'delete', '--name', fleet);
    terminal.exitMessage = `Some of the benchmark's fleet may be left. Remove it: ${removalOf(benchName(spec.name))}`;
    const result = await runBench(connector(values, terminal, config), spec, {
      ...criteria,
      counts: values.count,
      concurrencies: values.concurrency,
      rates: values.rate,
      repeat: values.repeat,
      warmUp: values['warm-up'],
      shard: values.shard,
      kubelet: config,
      wait: values.wait,
      timeoutMs: values.timeout,
      ...consentFrom(values, terminal),
      ...terminal.hooks,

      removalOf,
      onRun: terminal.say,
      onNotice: terminal.say,
    });
    return deliverReport(reportOn([{ name: result.settings.fleet, data: result }]), values, terminal);
  },
});
