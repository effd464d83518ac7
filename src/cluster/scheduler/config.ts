import { join } from 'node:path';
import { readSchedulerConfig, type SchedulerConfig } from '../../config/scheduler.js';
import { InputError } from '../../errors.js';
import type { Target } from '../../kube/config/kubeconfig.js';
import type { Connect } from '../../kube/http/connection.js';
import { fieldsOf } from '../../maps.js';
import { message, option } from '../../message.js';
import { emitYaml } from '../../yaml/emit.js';
import { clusterFolder } from '../paths.js';
import { type ClusterSettings, type ClusterState, isKind, localClusterAt } from '../state.js';

/** The client rate, which a scheduler with a config takes from there and not from flags. The default of 50 would limit every test. */
const CLIENT = { qps: 5000, burst: 10_000 };

/** The config that these settings give the scheduler, if they say anything of it. */
export async function schedulerOf({
  scheduler,
  kwokctl: { kubeSchedulerConfig: file },
}: ClusterSettings): Promise<ClusterSettings['scheduler']> {
  return scheduler === undefined && file !== undefined ? readSchedulerConfig(file) : scheduler;
}

/** The path of the scheduler's config. It is not in the workdir, where the user may have a file of this name. */
export function schedulerFileOf({ name }: ClusterState): string {
  return join(clusterFolder(name), 'scheduler.yaml');
}

export function schedulerFile({ fields }: SchedulerConfig, kubeconfig: string): string {
  return emitYaml({
    enableContentionProfiling: false,
    ...fields,
    clientConnection: { ...CLIENT, ...fieldsOf(fields.clientConnection), kubeconfig },
  });
}

/** Gives this config to the scheduler of the cluster that `connect` opens, which must be a local one. */
export function withScheduler(connect: Connect, scheduler: SchedulerConfig | undefined): Connect {
  if (!scheduler) return connect;
  return (work) =>
    connect(async (connection) => {
      const { name } = requireOwnScheduler(connection.target, scheduler);
      await (await import('../cluster.js')).clusterReconfigure(name, { scheduler });
      return work(connection);
    });
}

export function requireOwnScheduler(target: Target, { place }: SchedulerConfig): ClusterState {
  const cluster = localClusterAt(target);
  if (cluster && isKind(cluster.settings))
    throw new InputError(
      `${place}: in kind the scheduler is a static pod, which takes no config from this machine`,
    );
  if (cluster) return cluster;
  throw new InputError(`${place}: only the scheduler of a local cluster can be given a config`, {
    fix: message`Pass ${option('local')}`,
  });
}
