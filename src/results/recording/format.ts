import * as z from 'zod';
import { isFields } from '../../maps.js';
import { headerSchema, judgementSchema } from '../expectations.js';

export const RECORDING_FORMAT = 'fake-nodes/recording';

const count = z.number();
/** A figure, or null where there was nothing to measure. */
const figure = z.number().nullable();
const named = <T extends z.ZodType>(schema: T): z.ZodRecord<z.ZodString, T> => z.record(z.string(), schema);

const waits = z.object({
  count,
  /** Pods that were waiting, and did not get there. */
  never: count,
  p50: figure,
  p90: figure,
  p99: figure,
  max: figure,
});

export const podMetrics = z.object({
  pods: z.object({
    created: count,
    scheduled: count,
    ready: count,
    succeeded: count,
    failed: count,
    /** `preempted` and `evicted` are null before Kubernetes 1.26, which does not report them. */
    preempted: figure,
    evicted: figure,
    pending: count,
  }),
  scheduleSeconds: waits,
  startSeconds: waits,
  /** Of the Jobs and pods that a queue held. Not every recording of version 1 has it, nor the other optional figures of a span. */
  queueSeconds: waits.optional(),
});

export const allocationMetrics = z.object({ mean: z.number(), peak: z.number(), end: figure });

export const workloadMetrics = z.object({
  wanted: count,
  minReady: count,
  /** The time for which the workload was short of pods. Null if it never had all of them. */
  secondsBelow: figure,
});

/** The verbs of RBAC, by which requests are counted. */
export const VERBS = [
  'get',
  'list',
  'watch',
  'create',
  'update',
  'patch',
  'delete',
  'deletecollection',
] as const;
export type Verb = (typeof VERBS)[number];
const byVerb = <T extends z.ZodType>(schema: T): Record<Verb, z.ZodOptional<T>> =>
  Object.fromEntries(VERBS.map((verb) => [verb, schema.optional()])) as Record<Verb, z.ZodOptional<T>>;

export const processMetrics = z.object({
  memoryBytes: z.object({ start: figure, peak: figure, end: figure }),
  cpuSeconds: figure,
  restarts: count,
  requests: z.object({ total: count, ...byVerb(count) }).optional(),
  /** Its own Prometheus metrics: a counter's increase, a gauge's `peak` and `end`, or a histogram's `count` and percentiles. */
  metrics: named(z.union([count, named(figure)])).optional(),
});

export const objectMetrics = z.object({ created: count, ready: count, readySeconds: waits });

const usageMetrics = z.object({
  processes: named(processMetrics).optional(),
  /** Absent, as is `etcd`, for a user who may not read the API server's metrics. */
  api: z.object({ throttled: count, ...byVerb(z.object({ count, p50: figure, p99: figure })) }).optional(),
  etcd: z.object({ sizeBytes: figure }).optional(),
});

export const spanMetrics = z.object({
  seconds: z.number(),
  ...podMetrics.shape,
  scheduledPerSecond: z.object({ mean: figure, peak: figure }),
  makespanSeconds: figure,
  allocation: named(allocationMetrics),
  /** Null for a user who may not list nodes. */
  nodes: z.object({
    start: figure,
    end: figure,
    peak: figure,
    used: figure,
    nodeSeconds: figure,
    added: figure.optional(),
    removed: figure.optional(),
  }),
  nodeStartSeconds: waits.optional(),
  /** Null if some node has no price. */
  cost: z
    .object({ perHour: z.object({ mean: figure, peak: figure, end: figure }), total: figure })
    .optional(),
  workloads: named(workloadMetrics),
  by: named(named(podMetrics)),
  objects: named(objectMetrics).optional(),
  ...usageMetrics.shape,
});

/** How long after their time the writes of a timetable were done. */
const lagMetrics = z.object({ p50: z.number(), p99: z.number(), max: z.number() });

/** The figures of a step that writes by a timetable. */
const timekeeping = z.object({
  lagSeconds: lagMetrics.optional(),
  /** How often it created, changed or deleted a copy of its group. */
  changes: count.optional(),
  changesPerSecond: z.number().optional(),
});

/** The figures that only some kinds of step have. */
export const stepOutcome = z.object({
  ...timekeeping.shape,
  /** The count at which the `until` of a `grow` step held. Null if it held at none. */
  stoppedAt: figure.optional(),
  /** From the start of a restarted controller until it had settled, and the most memory that it had in that time. */
  restartSeconds: z.number().optional(),
  restartPeakBytes: figure.optional(),
});

const growthPoint = z.object({
  count,
  /** The controller's memory once it had settled at this count, and the most that it had on the way there. */
  memoryBytes: z.number(),
  peakBytes: z.number(),
  restartPeakBytes: figure,
  restartSeconds: figure,
  /** What the controller used from the count before, the restart included. */
  cpuSeconds: z.number(),
  requests: figure,
  /** Present if the controller was still busy when it was measured. */
  isUnsettled: z.literal(true).optional(),
});

export const growthMetrics = z.object({
  bytesPerObject: figure,
  peakBytesPerObject: figure,
  limitReachedAt: figure,
});

const growthSchema = z.object({
  controller: z.string(),
  group: z.string(),
  kind: z.string(),
  limitBytes: figure,
  points: z.array(growthPoint),
  ...growthMetrics.shape,
  /** Whether `limitReachedAt` is outside the counts that were measured. */
  isEstimate: z.boolean(),
});

const curve = z.array(z.tuple([z.number(), z.number()]));

export const recordingSchema = z.object({
  format: z.literal(RECORDING_FORMAT),
  ...headerSchema.shape,
  /** The name of the scheduler config's file. */
  label: z.string().optional(),

  settings: z.object({
    namespace: z.string().optional(),
    selector: z.string().optional(),
    by: z.array(z.string()),
    /** Those of the `processes` that are the user's, and not the cluster's. */
    controllers: z.array(z.string()).optional(),
    fleet: z.string().optional(),
    seed: z.number().optional(),
  }),
  /** Why it ended early or badly, if it did. */
  stopped: z.string().optional(),
  metrics: spanMetrics.extend({ steps: named(spanMetrics.extend(stepOutcome.shape)) }),
  /** How a controller's memory followed the size of a group, in the first `grow` step. */
  growth: growthSchema.optional(),
  /** The requests of each controller that took most of the API server's time. */
  costliestRequests: z
    .array(
      z.object({ process: z.string(), verb: z.string(), resource: z.string(), count, seconds: z.number() }),
    )
    .optional(),
  /** Why the figures of pods show nothing, if so: no pod was seen, or pods waited for a scheduler that was not running. */
  unmeasured: z.enum(['no-pods', 'no-scheduler']).optional(),
  /** Why the pods that have no node at the end have none. */
  pending: z.array(z.object({ reason: z.string(), count, first: z.string() })),
  /** The pods that have a node at the end and are still Pending, if there are any. */
  unstarted: count.optional(),
  /** When a kind could not be watched. Like all times here, these are seconds from the start. */
  gaps: z.array(z.object({ kind: z.string(), from: z.number(), to: z.number() })),
  /** When a component had stopped or did not keep up, as far as checks every five seconds show. Absent if none did. */
  behind: z
    .array(z.object({ component: z.string(), cause: z.string(), from: z.number(), to: z.number() }))
    .optional(),
  /** The steps of a scenario that were begun. */
  steps: z.array(
    z.object({
      name: z.string().optional(),
      what: z.string(),
      from: z.number(),
      to: z.number(),
      ...timekeeping.shape,
    }),
  ),
  expectations: z.array(judgementSchema),
  /** Values over time. Each point holds until the next. */
  series: z.object({
    pending: curve,
    nodes: curve,
    allocation: named(curve),
    readyReplicas: named(curve),
    memoryBytes: named(curve).optional(),
    cpuCores: named(curve).optional(),
  }),
  /** Seconds, and the share of the waiting pods that got there within them. */
  distributions: z.object({ scheduleSeconds: curve, startSeconds: curve }),
});

/** What `record -o json` and `play -o json` print. Every later release reads version 1. */
export type Recording = z.output<typeof recordingSchema>;
export type Metrics = z.output<typeof spanMetrics>;
export type PodMetrics = z.output<typeof podMetrics>;
export type Waits = z.output<typeof waits>;
export type Lag = z.output<typeof lagMetrics>;
export type StepMetrics = Recording['metrics']['steps'][string];
export type StepOutcome = z.output<typeof stepOutcome>;
export type ProcessMetrics = z.output<typeof processMetrics>;
export type UsageMetrics = z.output<typeof usageMetrics>;
export type ObjectMetrics = z.output<typeof objectMetrics>;
export type Growth = z.output<typeof growthSchema>;
export type GrowthPoint = z.output<typeof growthPoint>;
export type Curve = z.output<typeof curve>;

/** How far a recording is. */
export interface RecordingProgress {
  seconds: number;
  /** The steps of a scenario that are under way. */
  steps: string[];
  nodes: number;
  /** Pods so far. */
  created: number;
  scheduled: number;
  /** Pods that have no node now. */
  pending: number;
}

/** Every figure by its path, such as `pods.pending`. */
export function figuresOf(metrics: object, prefix = ''): Map<string, number | null> {
  return new Map(
    Object.entries(metrics).flatMap(([key, value]: [string, unknown]) => {
      if (isFields(value)) return [...figuresOf(value, `${prefix}${key}.`)];
      return value === undefined ? [] : [[prefix + key, value as number | null] as const];
    }),
  );
}

/** The figures of a recording's metrics, and those of its growth. */
export function figuresOfRecording({ metrics, growth }: Recording): Map<string, number | null> {
  return figuresOf({ ...metrics, growth: growth && growthMetrics.parse(growth) });
}

/** Sorts workloads: those that never had all their pods, then those that were short for longest, then the largest. */
export function worstFirst(workloads: Metrics['workloads']): [string, Metrics['workloads'][string]][] {
  const below = ({ secondsBelow }: Metrics['workloads'][string]): number => secondsBelow ?? Number.MAX_VALUE;
  return Object.entries(workloads).sort(([, a], [, b]) => below(b) - below(a) || b.wanted - a.wanted);
}
