// The library. What is exported here is a promise to every later release, so it is kept small.
export { ClusterError, type ErrorCode, FakeNodesError, InputError } from './errors.js';
export { benchmark, type BenchmarkOptions } from './library/benchmark.js';
export { cloneCluster, type CloneOptions } from './library/clone.js';
export { type LocalCluster, startCluster, type StartClusterOptions } from './library/cluster.js';
export type { LifecycleDefinition, StepDefinition } from './library/definitions.js';
export { BenchmarkError, FitError, IncompleteError, RecordingError } from './library/errors.js';
export { fitFleet, type FitOptions } from './library/fit.js';
export {
  defineFleet,
  type Fleet,
  type FleetDefinition,
  type FleetOptions,
  loadFleet,
} from './library/fleet.js';
export type { ClusterOptions } from './library/options.js';
export {
  drainNodes,
  type DrainOptions,
  failNodes,
  type FailOptions,
  recoverNodes,
  type RecoverOptions,
  uncordonNodes,
  type UncordonOptions,
} from './library/outage.js';
export {
  type CompareOptions,
  compareSchedulers,
  play,
  type PlayOptions,
  type ScenarioDefinition,
} from './library/play.js';
export { type ControllerDefinition, profile, type ProfileOptions } from './library/profile.js';
export { record, type RecordOptions } from './library/record.js';
export { report, type Report, type ResultOptions } from './library/report.js';
export { simulate, type SimulateOptions } from './library/simulate.js';
export { fleetStatus, type StatusOptions } from './library/status.js';
export {
  applyFleet,
  type ApplyOptions,
  createFleet,
  type CreateOptions,
  deleteFleet,
  type DeleteOptions,
} from './library/write.js';

export type { KubeObject } from './api/object.js';
export type { Fit } from './fit/result.js';
export type { OutageSummary } from './outage/displaced-pods.js';
export type { DrainSummary } from './outage/drain-nodes.js';
export type { BenchResult } from './results/benchmark/format.js';
export type { Recording } from './results/recording/format.js';
export type { Status } from './status/result.js';
export type { DeleteSummary } from './write/delete.js';
export type { Summary } from './write/engine/tally.js';
export type { Progress } from './write/engine/writer.js';
