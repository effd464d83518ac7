import { contains, type Range } from '../../api/addresses.js';
import { isFinished } from '../../api/conditions.js';
import type { LivePod } from '../../api/wire.js';
import { withoutManagedFields } from '../../kube/list.js';

/** What the cache holds of a bound pod: all of one that may be ours to run, and of any other only addresses that we could hand out. */
export function worthKeeping(pod: LivePod, mayBeOurs: boolean, ranges: Range[]): LivePod | undefined {
  if (mayBeOurs) return withoutManagedFields(pod);
  const podIPs = pod.status?.podIPs?.filter(({ ip }) => ranges.some((range) => contains(range, ip)));
  if (!podIPs?.length || isFinished(pod)) return undefined;
  const { name, namespace, uid, resourceVersion } = pod.metadata;
  return { metadata: { name, namespace, uid, resourceVersion }, status: { podIPs } };
}
