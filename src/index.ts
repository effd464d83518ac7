// The library. What is exported here is a promise to every later release, so it is kept small.
export { ClusterError, InputError } from './errors.js';
export { benchmark, type BenchmarkOptions } from './library/benchmark.js';
export { type LocalCluster, startCluster, type StartClusterOptions } from './library/cluster.js';
export {
  defineFleet,
  type Fleet,
  type FleetDefinition,
  type FleetOptions,
  loadFleet,
} from './library/fleet.js';
export type { ClusterOptions } from './library/options.js';
export { simulate, type SimulateOptions } from './library/simulate.js';
export {
  applyFleet,
  type ApplyOptions,
  createFleet,
  type CreateOptions,
  deleteFleet,
  type DeleteOptions,
} from './library/write.js';
export { IncompleteError } from './library/incomplete.js';
export type { BenchResult } from './bench/result.js';
export type { Summary } from './write/tally.js';
export type { KubeObject } from './api/object.js';
export type { DeleteSummary } from './write/delete.js';
export type { Progress } from './write/writer.js';
