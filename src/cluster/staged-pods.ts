import { PODS, STAGES } from '../api/resource.js';
import { followsStages, type KubeletSettings } from '../config/kubelet-settings.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { list } from '../kube/list.js';
import { fieldsOf } from '../maps.js';

/** Whether a `run` with these settings leaves the life of pods to Stages: its own, or those in the cluster. */
export async function arePodsStaged(client: Client, config: KubeletSettings): Promise<boolean> {
  const isForPods = ({ spec }: { spec?: unknown }): boolean =>
    fieldsOf(fieldsOf(spec).resourceRef).kind === PODS.kind;
  if (config.stages?.some(isForPods)) return true;
  if (!followsStages(config)) return false;
  return (await unless([403, 404], list(client, STAGES, {}, isForPods)))?.includes(true) ?? false;
}
