import { PODS } from '../api/resource.js';
import type { FetchOptions } from '../cluster/binaries/binaries.js';
import { withTemporaryCluster } from '../cluster/cluster.js';
import { stopComponents } from '../cluster/components/stop.js';
import { kubeconfigOf } from '../cluster/paths.js';
import { type ClusterSettings, forTemporaryCluster } from '../cluster/state.js';
import { SCHEDULER_KIND, type SchedulerConfig } from '../config/scheduler.js';
import { connectTo } from '../kube/http/connection.js';
import { type Fields, fieldsOf, itemsOf } from '../maps.js';
import { observe } from '../observe/observe.js';
import { SchedulingResults } from './scheduling-results.js';
import { TrialCluster } from './trial-cluster.js';

/** Runs `work` with a new local cluster of just an API server and a scheduler, and then deletes it. */
export function withTrialCluster<T>(
  { kwokctl, componentsPatches, scheduler }: ClusterSettings,
  options: FetchOptions,
  work: (cluster: TrialCluster) => Promise<T>,
): Promise<T> {
  const extraArgs = [
    { key: 'disable-admission-plugins', value: 'TaintNodesByCondition,ServiceAccount' },
    { key: 'delete-collection-workers', value: '16' },
  ];
  const settings = {
    kwok: {},
    kwokctl: { ...forTemporaryCluster(kwokctl), disableKubeControllerManager: true },
    scheduler: withoutPreemption(scheduler),
    componentsPatches: [{ name: 'kube-apiserver', extraArgs, extraEnvs: [] }, ...componentsPatches],
  };
  return withTemporaryCluster('fit', settings, options, async (cluster) => {
    // A pod is placed when it is bound. Starting it would only cost time.
    await stopComponents(cluster, ['run'], 0);
    const [scheduling, view] = [new SchedulingResults(), { subjects: [{ resource: PODS }] }];
    return connectTo({ kubeconfig: kubeconfigOf(cluster), requestTimeoutMs: 120_000 })((connection) =>
      observe({ connection, signal: options.signal }, view, [scheduling], (until, _, signal) =>
        work(new TrialCluster(cluster, { connection, signal }, scheduling, until)),
      ),
    );
  });
}

export function schedulerNamesOf(scheduler: ClusterSettings['scheduler']): string[] {
  return profilesOf(scheduler).map(({ schedulerName }) =>
    typeof schedulerName === 'string' ? schedulerName : 'default-scheduler',
  );
}

/** The scheduler config with preemption off, since evicting one pod for another places no more of them. */
function withoutPreemption(given: ClusterSettings['scheduler']): SchedulerConfig {
  const profiles = profilesOf(given).map((profile) => ({
    ...profile,
    plugins: { ...fieldsOf(profile.plugins), postFilter: { disabled: [{ name: '*' }] } },
  }));
  const fields = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: SCHEDULER_KIND,
    ...given?.fields,
    profiles,
  };
  return { place: given?.place ?? 'fit needs Kubernetes 1.25 or later', fields };
}

function profilesOf(scheduler: ClusterSettings['scheduler']): Fields[] {
  const profiles = itemsOf(scheduler?.fields.profiles);
  return profiles.length > 0 ? profiles : [{ schedulerName: 'default-scheduler' }];
}
