import { mayRunOn } from '../../api/placement.js';
import { OS_LABEL } from '../../api/platform.js';
import type { LivePod, LiveNode } from '../../api/wire.js';
import type { Cause } from './container-state.js';

/** Why a kubelet would reject a pod that was bound past the scheduler, whatever room it has. */
export function findMismatch({ spec }: LivePod, { metadata }: LiveNode): Cause | undefined {
  const os = metadata.labels?.[OS_LABEL];
  if (spec?.os && os !== undefined && spec.os.name !== os)
    return {
      reason: 'PodOSNotSupported',
      message: "Pod was rejected: its OS field does not match the node's",
    };
  return mayRunOn(spec ?? {}, metadata, [])
    ? undefined
    : {
        reason: 'NodeAffinity',
        message:
          "Pod was rejected: Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector",
      };
}
