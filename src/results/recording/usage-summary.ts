// Says what a recording shows of the user's controllers, of tracked objects and of the API server.
import { formatBytes, formatCount, plural } from '../../message.js';
import { type Section, tableOf } from '../presentation.js';
import { describeWaits, formatMetric, formatSeconds } from './figures.js';
import { type ProcessMetrics, type Recording, type Verb, VERBS } from './format.js';

/** Kubernetes' objective for the 99th percentile of a request, in seconds. */
const OBJECTIVES: Partial<Record<Verb, number>> = {
  get: 1,
  list: 30,
  create: 1,
  update: 1,
  patch: 1,
  delete: 1,
};
/** The names that kube-scheduler, controller-runtime and client-go give these, the most telling first. */
const QUEUE_DEPTH = ['scheduler_pending_pods', 'workqueue_depth'];
const RECONCILE_TIME = [
  'scheduler_scheduling_attempt_duration_seconds',
  'reconcile_time_seconds',
  'reconcile_duration_seconds',
  'workqueue_work_duration_seconds',
];
const MAX_REQUESTS = 3;

export function controllersOf({ settings, metrics }: Recording): [string, ProcessMetrics][] {
  return Object.entries(metrics.processes ?? {}).filter(([name]) => settings.controllers?.includes(name));
}

/** A sentence for each controller. */
export function describeControllers(recording: Recording): string[] {
  return controllersOf(recording).map(([name, metrics]) => {
    const use = describeUse(metrics);
    return use ? `${name} used ${use}.` : `${name} reports neither its memory nor its CPU time.`;
  });
}

/** `at most 61 MiB of memory, 0.4 s of CPU, 12 requests`. Empty if none of that is known. */
export function describeUse({ memoryBytes, cpuSeconds, requests }: ProcessMetrics): string {
  return [
    memoryBytes.peak !== null && `at most ${formatBytes(memoryBytes.peak)} of memory`,
    cpuSeconds !== null && `${formatSeconds(cpuSeconds)} of CPU`,
    requests && plural(requests.total, 'request'),
  ]
    .filter(Boolean)
    .join(', ');
}

/** A line that names the verbs for which the API server missed Kubernetes' objective, if there are any. */
export function describeSlowVerbs({ metrics: { api } }: Recording): string[] {
  const slow = VERBS.flatMap((verb) => {
    const [p99, objective = Infinity] = [api?.[verb]?.p99 ?? 0, OBJECTIVES[verb]];
    return p99 > objective ? `${verb} (p99 ${formatSeconds(p99)}, against ${objective} s)` : [];
  });
  return slow.length > 0 ? [`The API server missed Kubernetes' objective for ${slow.join(', ')}`] : [];
}

/** A line for each tracked kind, for each controller's queues and requests, and for throttling. */
export function describeUsage(recording: Recording): string[] {
  const { objects = {}, api, steps } = recording.metrics;
  return [
    ...Object.entries(steps).flatMap(([name, { stoppedAt }]) =>
      typeof stoppedAt === 'number'
        ? `${name} stopped at ${formatCount(stoppedAt)}, where its "until" condition was met`
        : [],
    ),
    ...Object.entries(objects).map(([name, { created, ready, readySeconds }]) => {
      const counts = `${name}: ${formatCount(created)} created, ${formatCount(ready)} ready`;
      return describeWaits(`${counts}. Wait until ready`, readySeconds, 'became ready', 'object') || counts;
    }),
    ...controllersOf(recording).flatMap(([name, { metrics = {}, restarts }]) => [
      ...(restarts > 0 && !recording.growth ? [`${name}: ${plural(restarts, 'restart')}`] : []),
      ...describeQueues(name, metrics),
      ...describeRequests(name, recording),
    ]),
    ...(api?.throttled ? [`The API server throttled ${plural(api.throttled, 'request')}`] : []),
  ];
}

function describeQueues(name: string, metrics: NonNullable<ProcessMetrics['metrics']>): string[] {
  // Many programs put their own name before that of a metric.
  const figureOf = (endings: string[], figure: string): number | undefined =>
    endings.flatMap((ending) =>
      Object.entries(metrics).flatMap(([series, figures]) =>
        series.endsWith(ending) && typeof figures === 'object' ? (figures[figure] ?? []) : [],
      ),
    )[0];
  const [depth, p50, p99] = [
    figureOf(QUEUE_DEPTH, 'peak'),
    figureOf(RECONCILE_TIME, 'p50'),
    figureOf(RECONCILE_TIME, 'p99'),
  ];
  const parts = [
    depth !== undefined && `queue depth at most ${formatCount(depth)}`,
    p50 !== undefined &&
      p99 !== undefined &&
      `reconcile time p50 ${formatSeconds(p50)}, p99 ${formatSeconds(p99)}`,
  ].filter(Boolean);
  return parts.length > 0 ? [`${name}: ${parts.join(', ')}`] : [];
}

function describeRequests(name: string, { costliestRequests = [] }: Recording): string[] {
  const parts = costliestRequests
    .filter(({ process }) => process === name)
    .slice(0, MAX_REQUESTS)
    .map(
      ({ verb, resource, count, seconds }) =>
        `${verb} ${resource} (${plural(count, 'request')}, ${formatSeconds(seconds)} in total)`,
    );
  return parts.length > 0 ? [`Costliest requests of ${name}: ${parts.join(', ')}`] : [];
}

/** The tables of every process, and of the API server's times. */
export function usageSections({ metrics: { processes = {}, api } }: Recording): Section[] {
  const processRows = Object.entries(processes).map(([name, { memoryBytes, cpuSeconds, requests }]) => ({
    PROCESS: name,
    'MEMORY AT START': formatMetric('Bytes', memoryBytes.start),
    PEAK: formatMetric('Bytes', memoryBytes.peak),
    END: formatMetric('Bytes', memoryBytes.end),
    CPU: formatMetric('seconds', cpuSeconds),
    REQUESTS: formatMetric('', requests?.total ?? null),
  }));
  const verbRows = VERBS.flatMap((verb) => {
    const { count = 0, p50 = null, p99 = null } = api?.[verb] ?? {};
    const [P50, P99] = [p50, p99].map((seconds) => formatMetric('seconds', seconds));
    return count > 0 ? { VERB: verb, REQUESTS: formatCount(count), P50, P99 } : [];
  });
  return [
    { heading: 'Processes', table: tableOf(processRows) },
    { heading: 'API server', setup: 'The requests of all clients.', table: tableOf(verbRows) },
  ].filter(({ table }) => table.rows.length > 0);
}
