// npm run bench -- [scenario...] [--rounds 7] [--count 5000] [--chart FILE] [--against CHECKOUT] [--peers DIR] [--only PATTERN] [--hold 60]
import { writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { formatCount } from '../src/message.js';
import { oneOf, wholeNumber } from '../src/yaml/scalars.js';
import { drawChart } from './chart.js';
import { loopback, render, startup } from './client-scenarios.js';
import { create, pods, ready, remove, unchanged } from './cluster-scenarios.js';
import { envelope } from './envelope.js';
import { fit } from './fit.js';
import { large } from './large.js';
import { measuring } from './measuring.js';
import { race } from './race/race.js';
import { stages } from './race/stages.js';
import { recording, turnover } from './recording.js';
import { cleanUp } from './testbed.js';

const SCENARIOS = {
  create,
  delete: remove,
  unchanged,
  ready,
  pods,
  recording,
  turnover,
  measuring,
  render,
  loopback,
  startup,
  fit,
  race,
  stages,
  envelope,
  large,
};
const names = Object.keys(SCENARIOS) as (keyof typeof SCENARIOS)[];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '7' },
    count: { type: 'string', default: '5000' },
    chart: { type: 'string' },
    against: { type: 'string' },
    peers: { type: 'string' },
    only: { type: 'string', default: '' },
    hold: { type: 'string', default: '60' },
  },
});
const settings = {
  rounds: wholeNumber(1, 99)(values.rounds),
  count: wholeNumber(1, 100_000)(values.count),
  against: values.against,
  peers: values.peers && resolve(values.peers),
  only: new RegExp(values.only),
  holdMinutes: wholeNumber(1, 1440)(values.hold),
};

console.log(
  `${cpus().length} × ${cpus()[0]?.model ?? 'unknown'}, Node ${process.version}. Whole processes; medians.`,
);
try {
  for (const name of positionals.length > 0 ? positionals.map(oneOf(names)) : names) {
    const rows = await SCENARIOS[name](settings);
    if (rows && name === 'create' && values.chart) {
      await writeFile(
        values.chart,
        drawChart(`Seconds to create ${formatCount(settings.count)} Nodes`, rows),
      );
    }
  }
} finally {
  await cleanUp();
}
