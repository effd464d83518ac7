export const MiB = 1024 * 1024;

/** Input past these is refused. docs/safety.md states them. */
export const LIMITS = {
  /** The most objects in one group. */
  count: 10_000_000,
  /** The most node groups, pod groups or object groups in a fleet. */
  groups: 1000,
  /** The documents that a template gives for one copy. */
  documents: 1000,
  /** Steps in a scenario, with each round of a `repeat` counted. */
  steps: 1000,
  /** The copies that the `update` steps of a scenario change. Each change is tried before the first write. */
  updates: 1_000_000,
  /** Controllers in a scenario, and counts in one `grow` step. */
  controllers: 20,
  growthCounts: 50,
  /** One reply of a program's metrics or profiler. */
  scrapeBytes: 32 * MiB,
  concurrency: 4096,
  /** A config, template or kubelet file. */
  fileBytes: MiB,
  /** A kubeconfig, a result, a file of manifests or rows, or a node list in YAML. */
  dataFileBytes: 32 * MiB,
  /** A node list in JSON. */
  jsonFileBytes: 256 * MiB,
  /** A saved cluster, unpacked. It is the quota of the local etcd. */
  savedClusterBytes: 8192 * MiB,
  /** Levels of maps and lists, and of blocks in a template. */
  nesting: 100,
  /** Aliases in one YAML document. */
  aliases: 1000,
  partialDepth: 32,
  /** Blocks and partials entered for one object. */
  templateSteps: 100_000,
  /** Characters and items that helpers take and give, for one object. */
  templateWork: 10_000_000,
  /** Expressions and their arguments, in one template. */
  templateExpressions: 20_000,
  /** Spaces and line breaks in a row, in a template. */
  templateBlanks: 2000,
  /** What `fit` places, and on how many nodes. */
  fitPods: 150_000,
  fitNodes: 10_000,
  /** One jq or CEL expression of a Stage, on one object. */
  expressionMs: 1000,
  /** One object as JSON. etcd refuses more by default. */
  objectBytes: 1.5 * MiB,
} as const;
