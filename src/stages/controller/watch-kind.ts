import type { Resource } from '../../api/resource.js';
import { pause } from '../../clock.js';
import { discoverKind } from '../../kube/discovery.js';
import { ApiError, missingPermission } from '../../kube/http/api-error.js';
import type { Picker } from '../../kube/list.js';
import { Informer } from '../../kube/watch/informer.js';
import type { NodeContext } from '../../kubelet/context.js';
import { type Tasks, withTasks } from '../../tasks.js';
import type { ResourceRef } from '../compile/schema.js';

const RETRY_MS = 2000;

interface KindWatch<Kept> {
  target: ResourceRef;
  keep: Picker<Kept>;
  /** Gets each informer when it has its first list. What it starts lasts as long as that informer. */
  use: (objects: Informer<Kept>, resource: Resource, tasks: Tasks) => void;
  /** Why the kind cannot be followed for now. */
  onObstacle: (cause: string) => void;
}

/** Follows a kind until the client's signal fires. Its CRD, or the permission to watch it, may come late. */
export async function watchKind<Kept>(
  { client, activity }: NodeContext,
  { target: { apiVersion, kind }, keep, use, onObstacle }: KindWatch<Kept>,
): Promise<void> {
  const attempt = async (tasks: Tasks): Promise<void> => {
    const own = { ...client, signal: tasks.signal };
    const resource = await discoverKind(own, { apiVersion, kind });
    if (!resource?.verbs.includes('watch')) {
      onObstacle(`the cluster has no ${kind} in ${apiVersion} to watch`);
      return;
    }
    const objects = await Informer.list(own, resource, { keep });
    objects.subscribe({ onTrouble: (error) => activity.fail(`watching ${resource.plural}`, error) });
    use(objects, resource, tasks);
    await objects.follow();
  };
  while (!client.signal.aborted) {
    await withTasks(client.signal, attempt).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      if (!client.signal.aborted) onObstacle(missingPermission(error) ?? error.message);
    });
    await pause(RETRY_MS, client.signal);
  }
}
