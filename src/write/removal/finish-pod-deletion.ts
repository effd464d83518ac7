import pLimit from 'p-limit';
import type { LiveMetadata, LivePod } from '../../api/object.js';
import { NODES, PODS } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { unless } from '../../kube/http/api-error.js';
import { Connection } from '../../kube/http/connection.js';
import { listMetadata, slimMetadata } from '../../kube/list.js';
import { remove } from '../../kube/operations.js';
import { Informer } from '../../kube/watch/informer.js';
import { withTasks } from '../../tasks.js';
import { DEFAULT_CONCURRENCY } from '../engine/writer.js';

/** If no pod changes for this long, nobody is deleting those that are left. */
const QUIET_MS = 1500;

/** Those of the fleets' nodes that a controller made, and so are not named after a fleet. */
export type OtherNodes = Pick<ReadonlySet<string>, 'has'>;

/**
 * A pod that is deleted after its node has no kubelet to finish that. It would hold up its namespace, and land on the next fleet's nodes, until the garbage collector came a minute later. So this finishes what others have begun, and deletes no other pod.
 */
export async function whileFinishingPodDeletion(
  connection: Connection,
  fleets: string[],
  work: () => Promise<void>,
  otherNodes: OtherNodes = new Set(),
): Promise<void> {
  const live = await unless([403], listMetadata({ connection }, NODES));
  if (!live) return work();
  const nodes = new Set(live.map(({ name }) => name));
  const wasOurs = (node = ''): boolean =>
    !nodes.has(node) && (otherNodes.has(node) || fleets.some((fleet) => node.startsWith(`${fleet}-`)));
  const keep = ({ metadata, spec }: LivePod): LiveMetadata | undefined =>
    wasOurs(spec?.nodeName) ? slimMetadata(metadata) : undefined;

  await withTasks(undefined, async ({ signal, start }) => {
    const client = { connection, signal };
    const orphans = await unless([403], Informer.list(client, PODS, { keep, mayPoll: true }));
    const limit = pLimit(DEFAULT_CONCURRENCY);
    let lastNews = performance.now();
    orphans?.subscribe({
      onChange({ now: pod }) {
        lastNews = performance.now();
        if (!pod?.deletionTimestamp || pod.deletionGracePeriodSeconds === 0) return;
        const { name, namespace, uid } = pod;
        start(
          limit(async () => {
            await unless([403, 404, 409], remove({ connection }, PODS, { name, namespace, uid }, 0));
          }),
        );
      },
    });
    if (orphans) start(orphans.follow());
    await work();
    await pollUntil(() => !orphans?.cache.size || performance.now() - lastNews >= QUIET_MS, {
      intervalMs: 50,
      signal,
    });
  });
}
