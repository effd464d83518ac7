import type { KubeConfig } from '@kubernetes/client-node';
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { adaptToPresentSize } from '../cluster/adapt.js';
import { clusterDown, clusterStop, clusterUp } from '../cluster/cluster.js';
import { listClusters } from '../cluster/overview.js';
import { kubeconfigOf } from '../cluster/paths.js';
import { serverOf } from '../cluster/state.js';
import { runtimeName, versionNumber } from '../config/kwok/schema.js';
import { codeOf, InputError } from '../errors.js';
import { deepMerge } from '../maps.js';
import { CONFIG_RULES, configOf, type ConfigOptions, KUBELET_RULES, type KubeletOptions } from './config.js';
import * as rules from './option-rules.js';
import type { CommonOptions } from './options.js';
import { readOptions, SPREAD_CLUSTER } from './read-options.js';

export interface StartClusterOptions extends KubeletOptions, ConfigOptions, CommonOptions {
  /** A cluster of this name is reused if it exists. Default: a new name, so that test suites do not meet. */
  name?: string;

  /** Where its servers run. Default: `binary`, as processes, unless there are none for this machine. `kind` adds a real node. */
  runtime?: 'binary' | 'docker' | 'podman' | 'nerdctl' | 'kind' | 'kind-podman' | 'kind-nerdctl';
  /** The version of Kubernetes, such as `1.33.4`. Default: that of `fake-nodes cluster up`. */
  kubeVersion?: string;
  /** `false` leaves the scheduler out, to run your own. */
  scheduler?: boolean;
  /** A file with a KubeSchedulerConfiguration. */
  schedulerConfig?: string;
}

/** A real control plane on this machine. Its processes outlive yours until you call `down` or `stop`, or declare it with `await using`. */
export interface LocalCluster {
  readonly name: string;
  /** The path of its kubeconfig. */
  readonly kubeconfig: string;
  /** The same as a `KubeConfig`. It needs @kubernetes/client-node installed beside fake-nodes. */
  readonly kubeConfig: KubeConfig;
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
  /** For `await using`. It deletes a cluster that `startCluster` made, and leaves one that it reused running or stopped, as it was. */
  [Symbol.asyncDispose](): Promise<void>;
}

const RULES = {
  ...{ ...KUBELET_RULES, ...rules.COMMON, ...CONFIG_RULES },
  name: rules.NAME,
  runtime: rules.textOf(runtimeName),
  kubeVersion: rules.textOf(versionNumber),
  scheduler: rules.SWITCH,
  schedulerConfig: rules.TEXT,
};

/** Starts etcd, the API server, the controllers, the scheduler and a kubelet, like `fake-nodes cluster up`. */
export async function startCluster(given: StartClusterOptions = {}): Promise<LocalCluster> {
  const options = await readOptions('startCluster', given, RULES);
  const {
    name = `temporary-${randomUUID().slice(0, 8)}`,
    runtime,
    kubeVersion,
    scheduler,
    signal,
    onWarning,
  } = options;
  const config = await configOf(options);
  const kwokctl = deepMerge(config.kwokctl, {
    runtime,
    kubeVersion,
    disableKubeScheduler: scheduler === undefined ? undefined : !scheduler,
  });
  const isNamed = options.name !== undefined;
  const before = isNamed ? listClusters().find((each) => each.name === name)?.state : undefined;
  const state = await clusterUp(name, { ...config, kwokctl }, { signal, onWarning });
  if (isNamed) await adaptToPresentSize(state, { onWarning });
  const cluster: Omit<LocalCluster, 'kubeConfig'> = {
    name,
    kubeconfig: kubeconfigOf(state),
    server: serverOf(state),
    async save(file) {
      const { saveCluster } = await import('../cluster/snapshot/snapshot.js');
      await saveCluster(name, file, { onWarning });
    },
    async restore(file) {
      const { restoreCluster } = await import('../cluster/snapshot/snapshot.js');
      await restoreCluster(name, file, { onWarning });
    },
    stop: () => clusterStop(name),
    async down() {
      await clusterDown(name);
    },
    async [Symbol.asyncDispose]() {
      if (before === undefined) await clusterDown(name);
      else if (before === 'stopped') await clusterStop(name);
    },
  };
  let kubeConfig: KubeConfig | undefined;
  // The property is not enumerable, so a spread skips it and only a program that reads it needs the package.
  return Object.defineProperty({ ...cluster, [SPREAD_CLUSTER]: cluster }, 'kubeConfig', {
    get: () => (kubeConfig ??= loadKubeConfig(cluster.kubeconfig)),
  }) as Omit<LocalCluster, 'kubeConfig'> as LocalCluster;
}

/** The class must be that of the user's own copy of the package, whose API clients it will make. */
function loadKubeConfig(file: string): KubeConfig {
  try {
    const clientNode = createRequire(import.meta.url)('@kubernetes/client-node') as {
      KubeConfig: new () => KubeConfig;
    };
    const kubeConfig = new clientNode.KubeConfig();
    kubeConfig.loadFromFile(file);
    return kubeConfig;
  } catch (error) {
    if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
    throw new InputError('kubeConfig needs a package. Install it: npm install @kubernetes/client-node', {
      cause: error,
    });
  }
}
