import { randomUUID } from 'node:crypto';
import { dnsLabel } from '../api/names.js';
import { clusterDown, clusterStop, clusterUp } from '../cluster/cluster.js';
import { inWorkdir, serverOf } from '../cluster/state.js';
import { runtimeName } from '../config/kwok/schema.js';
import { deepMerge } from '../maps.js';
import { configOf, KUBELET_RULES, type KubeletOptions, type LifecycleDefinition } from './config.js';
import {
  begin,
  CALLBACK,
  OBJECT,
  oneOrListOf,
  type Rules,
  SIGNAL,
  SPREAD_CLUSTER,
  SWITCH,
  TEXT,
} from './option-rules.js';
import { checked } from './options.js';

export interface StartClusterOptions extends KubeletOptions {
  /** A cluster of this name is reused if it exists. Default: a new name, so that test suites do not meet. */
  name?: string;
  /** Files with `KwokctlConfiguration`, `KwokConfiguration` and `PodLifecycle` documents. */
  config?: string | string[];
  /** How pods start, run and end. These rules come before those of the files. */
  lifecycle?: LifecycleDefinition;
  /** Where its servers run. Default: `binary`, as processes, unless there are none for this machine. */
  runtime?: 'binary' | 'docker' | 'podman' | 'nerdctl';
  /** `false` leaves the scheduler out, to run your own. */
  scheduler?: boolean;
  /** A file with a KubeSchedulerConfiguration. */
  schedulerConfig?: string;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

/** A real control plane on this machine. Its processes outlive yours until you call `down` or `stop`. */
export interface LocalCluster {
  readonly name: string;
  /** The path of its kubeconfig. */
  readonly kubeconfig: string;
  /** The URL of its API server. */
  readonly server: string;
  /** Writes all its objects to a file, like `fake-nodes cluster save`. */
  save(file: string): Promise<void>;
  /** Replaces its objects with those of such a file, and starts it again. If that fails, it is as it was. */
  restore(file: string): Promise<void>;
  /** Stops its processes and keeps its objects, for a later `startCluster` of the same name. */
  stop(): Promise<void>;
  /** Stops its processes and deletes its data. */
  down(): Promise<void>;
}

const RULES: Rules<StartClusterOptions> = {
  ...KUBELET_RULES,
  name: TEXT,
  config: oneOrListOf(TEXT),
  lifecycle: OBJECT,
  runtime: TEXT,
  scheduler: SWITCH,
  schedulerConfig: TEXT,
  signal: SIGNAL,
  onWarning: CALLBACK,
};

/** Starts etcd, the API server, the controllers, the scheduler and a simulator, like `fake-nodes cluster up`. */
export async function startCluster(options: StartClusterOptions = {}): Promise<LocalCluster> {
  await begin('startCluster', options, RULES);
  const { scheduler, signal, onWarning } = options;
  const name = checked('name', options.name, dnsLabel) ?? `temporary-${randomUUID().slice(0, 8)}`;
  const config = await configOf(options);
  const kwokctl = deepMerge(config.kwokctl, {
    runtime: checked('runtime', options.runtime, runtimeName),
    disableKubeScheduler: scheduler === undefined ? undefined : !scheduler,
  });
  const state = await clusterUp(name, { ...config, kwokctl }, { signal, onWarning });
  const cluster: LocalCluster = {
    name,
    kubeconfig: inWorkdir(state, 'kubeconfig'),
    server: serverOf(state),
    async save(file) {
      const { saveCluster } = await import('../cluster/snapshot/snapshot.js');
      await saveCluster(name, file, { onWarning });
    },
    async restore(file) {
      const { restoreCluster } = await import('../cluster/snapshot/snapshot.js');
      await restoreCluster(name, file, { onWarning });
    },
    async stop() {
      await clusterStop(name);
    },
    async down() {
      await clusterDown(name);
    },
  };
  return Object.assign(cluster, { [SPREAD_CLUSTER]: { ...cluster } });
}
