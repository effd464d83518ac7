import type { FetchOptions } from '../cluster/binaries/binaries.js';
import { withTemporaryCluster } from '../cluster/cluster.js';
import { stopComponents } from '../cluster/components/stop.js';
import { type ClusterSettings, type ClusterState, withoutPortsAndWorkdir } from '../cluster/state.js';
import { SCHEDULER_KIND, type SchedulerConfig } from '../config/scheduler.js';
import { type Fields, fieldsOf, itemsOf } from '../maps.js';

/** Gives `work` a new local cluster of just an API server and a scheduler, and then deletes it. */
export function withTrialCluster<T>(
  { kwokctl, componentsPatches, scheduler }: ClusterSettings,
  options: FetchOptions,
  work: (cluster: ClusterState) => Promise<T>,
): Promise<T> {
  const patch = (
    component: string,
    flags: Record<string, string>,
  ): ClusterSettings['componentsPatches'][number] => ({
    name: component,
    extraArgs: Object.entries(flags).map(([key, value]) => ({ key, value })),
    extraEnvs: [],
  });
  const settings = {
    kwok: {},
    kwokctl: { ...withoutPortsAndWorkdir(kwokctl), disableKubeControllerManager: true },
    scheduler: withoutPreemption(scheduler),
    componentsPatches: [
      patch('kube-apiserver', {
        'disable-admission-plugins': 'TaintNodesByCondition,ServiceAccount',
        'delete-collection-workers': '16',
      }),
      ...componentsPatches,
    ],
  };
  return withTemporaryCluster('fit', settings, options, async (cluster) => {
    // A pod is placed when it is bound. Starting it would only cost time.
    await stopComponents(cluster, ['run'], 0);
    return work(cluster);
  });
}

export function schedulerNamesOf(scheduler: ClusterSettings['scheduler']): string[] {
  return profilesOf(scheduler).map(({ schedulerName }) =>
    typeof schedulerName === 'string' ? schedulerName : 'default-scheduler',
  );
}

/** To evict one pod for another places no more of them. */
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
