// The API server's own figures, from its metrics at the start and the end of a span of time.
import { ClusterError, unlessError } from '../../errors.js';
import { send, withoutRetries } from '../../kube/http/client.js';
import { Connection } from '../../kube/http/connection.js';
import { mapValues } from '../../maps.js';
import type { UsageMetrics, Verb } from '../../results/recording/format.js';
import { type Buckets, quantileOf } from '../../stats/buckets.js';
import { parseSamples, type Sample } from './prometheus-text.js';

const DURATIONS = 'apiserver_request_duration_seconds';
const THROTTLED = 'apiserver_flowcontrol_rejected_requests_total';
const START_TIME = 'process_start_time_seconds';
/** The name has changed twice. */
const ETCD_SIZES = [
  'apiserver_storage_size_bytes',
  'apiserver_storage_db_total_size_in_bytes',
  'etcd_db_total_size_in_bytes',
];
const WANTED = new RegExp(
  `^(${DURATIONS}_bucket|${[THROTTLED, START_TIME, ...ETCD_SIZES].join('|')})[{ ].*`,
  'gm',
);

/** Watches and connections to pods last as long as their clients want, and are left out. */
const VERBS_OF_LABELS = new Map<string, Verb>([
  ['GET', 'get'],
  ['LIST', 'list'],
  ['POST', 'create'],
  ['PUT', 'update'],
  ['PATCH', 'patch'],
  ['APPLY', 'patch'],
  ['DELETE', 'delete'],
  ['DELETECOLLECTION', 'deletecollection'],
]);

/** Undefined if this user may not read the metrics, or the server does not give them. */
export async function readApiServer(connection: Connection): Promise<Sample[] | undefined> {
  const request = { method: 'GET', path: '/metrics', accept: 'text/plain' } as const;
  const reply = await unlessError(ClusterError, send(withoutRetries(connection), request));
  return reply && parseSamples(Buffer.concat(reply.chunks).toString(), WANTED);
}

/** The API server's counters over one or more spans of time. */
export interface ApiServerCounts {
  byVerb: Map<Verb, Buckets>;
  throttled: number;
  /** Whether some span could not be read, or the server restarted in it. */
  isIncomplete: boolean;
}

export function emptyCounts(): ApiServerCounts {
  const byVerb = new Map<Verb, Buckets>([...VERBS_OF_LABELS.values()].map((verb) => [verb, new Map()]));
  return { byVerb, throttled: 0, isIncomplete: false };
}

/**
 * Adds what happened between two readings to `counts`, and gives their figures.
 * There are none if the readings are of different servers, or of one that has restarted.
 */
export function apiServerMetrics(
  before: Sample[] = [],
  after: Sample[] = [],
  counts = emptyCounts(),
): Pick<UsageMetrics, 'api' | 'etcd'> {
  const valuesOf = (samples: Sample[], ...names: string[]): number[] =>
    samples.flatMap(({ name, value }) => (names.includes(name) ? value : []));
  const [first = NaN, second = NaN] = [before, after].map((samples) => valuesOf(samples, START_TIME)[0] ?? 0);
  counts.isIncomplete ||= before.length === 0 || after.length === 0 || Math.abs(first - second) > 1;
  if (counts.isIncomplete) return {};

  const { byVerb } = counts;
  for (const [samples, sign] of [
    [after, 1],
    [before, -1],
  ] as const) {
    for (const { name, labels, value, upperBound = 0 } of samples) {
      if (name === THROTTLED) counts.throttled += sign * value;
      // Health checks and these metrics themselves have no resource.
      const verb = name === DURATIONS && labels.resource ? VERBS_OF_LABELS.get(labels.verb ?? '') : undefined;
      const buckets = verb && byVerb.get(verb);
      buckets?.set(upperBound, (buckets.get(upperBound) ?? 0) + sign * value);
    }
  }
  const latencies = mapValues(Object.fromEntries(byVerb), (buckets) => ({
    count: buckets.get(Infinity) ?? 0,
    p50: quantileOf(buckets, 0.5),
    p99: quantileOf(buckets, 0.99),
  }));
  const sizes = valuesOf(after, ...ETCD_SIZES);
  return {
    api: { ...latencies, throttled: counts.throttled },
    etcd: { sizeBytes: sizes.length > 0 ? Math.max(...sizes) : null },
  };
}
