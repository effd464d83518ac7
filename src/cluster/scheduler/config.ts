import { join } from 'node:path';
import { readSchedulerConfig, type SchedulerConfig } from '../../config/scheduler.js';
import { fieldsOf } from '../../fields.js';
import { emitYaml } from '../../yaml/emit.js';
import { clusterFolder, type ClusterSettings, type ClusterState } from '../state.js';

/** A scheduler ignores its flags for these once it has a config. The default, 50 a second, would be the limit of every test. */
const CLIENT = { qps: 5000, burst: 10_000 };

/** The config that these settings give the scheduler, if they say anything of it. */
export async function schedulerOf({
  scheduler,
  kwokctl: { kubeSchedulerConfig: file },
}: ClusterSettings): Promise<ClusterSettings['scheduler']> {
  return scheduler === undefined && file !== undefined ? readSchedulerConfig(file) : scheduler;
}

/** Not in the workdir, where the user may have a file of this name. */
export function schedulerFileOf({ name }: ClusterState): string {
  return join(clusterFolder(name), 'scheduler.yaml');
}

export function schedulerFile({ fields }: SchedulerConfig, kubeconfig: string): string {
  return emitYaml({
    ...fields,
    clientConnection: { ...CLIENT, ...fieldsOf(fields.clientConnection), kubeconfig },
  });
}
