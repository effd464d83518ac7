import { execa } from 'execa';
import { formatTable } from '../src/results/presentation.js';
import { median } from '../src/stats/numbers.js';

export interface Sample {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
}

export interface Contender {
  name: string;
  /** Slow peers are run fewer times. */
  rounds?: number;
  run: () => Promise<Sample>;
}

export interface Row extends Sample {
  name: string;
  samples: Sample[];
}

/** Times a whole process. GNU time is the one way to get its CPU and peak memory whatever it is written in. */
export async function measure(command: string[]): Promise<Sample> {
  const started = performance.now();
  const { stderr } = await execa('time', ['-f', '%U %S %M', ...command], {
    stdin: 'ignore',
    stdout: 'ignore',
  });
  const seconds = (performance.now() - started) / 1000;
  const [user = 0, system = 0, kilobytes = 0] = stderr.split('\n').at(-1)?.split(' ').map(Number) ?? [];
  return { seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024 };
}

/** Each contender with the round that it is in. The order reverses each round. */
export function* inTurns<T>(contenders: T[], rounds: number): Generator<[T, number]> {
  for (let round = 0; round < rounds; round++)
    for (const contender of round % 2 ? contenders.toReversed() : contenders) yield [contender, round];
}

/** Runs the contenders in turns, and prints medians and ratios to the first. */
export async function compare(title: string, rounds: number, contenders: Contender[]): Promise<Row[]> {
  const samples = new Map(contenders.map(({ name }) => [name, [] as Sample[]]));
  for (const [{ name, run, rounds: own = rounds }, round] of inTurns(contenders, rounds))
    if (round < own) samples.get(name)?.push(await run());
  const rows = [...samples].map(([name, all]) => {
    const middle = (field: keyof Sample): number => median(all.map((sample) => sample[field]));
    return {
      name,
      samples: all,
      seconds: middle('seconds'),
      cpuSeconds: middle('cpuSeconds'),
      megabytes: middle('megabytes'),
    };
  });
  const cells = rows.map(({ name, samples: all, seconds, cpuSeconds, megabytes }) => {
    const times = all.map((sample) => sample.seconds);
    return [
      name,
      all.length,
      seconds.toFixed(2),
      `${Math.min(...times).toFixed(2)}-${Math.max(...times).toFixed(2)}`,
      cpuSeconds.toFixed(2),
      megabytes.toFixed(0),
      (seconds / (rows[0]?.seconds ?? 1)).toFixed(2),
      (cpuSeconds / (rows[0]?.cpuSeconds ?? 1)).toFixed(2),
    ];
  });
  console.log(
    `\n${title}\n${formatTable({ head: ['', 'RUNS', 'WALL s', 'RANGE', 'CPU s', 'PEAK MB', 'WALL ×', 'CPU ×'], rows: cells })}`,
  );
  return rows;
}
