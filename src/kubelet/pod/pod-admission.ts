import { type LivePod, type LiveNode, keyOf } from '../../api/object.js';
import { mayRunOn } from '../../api/placement.js';
import { OS_LABEL } from '../../api/platform.js';
import { type Amounts, requestsOf } from '../../api/requests.js';
import { isFinished, asAllocated } from '../../api/status.js';
import { Informer } from '../../kube/watch/informer.js';
import type { Cause, AdmissionResult } from './container-state.js';
import { wantsResize } from './container-status.js';
import { rejectionFor, resizeRefusalFor, NodeCapacity } from './node-capacity.js';

interface AdmittedPod {
  node: string;
  amounts: Amounts;
  /** The generation of the pod's spec that `amounts` come from. */
  generation: number | undefined;
}

/** Admits pods, and resizes, for as long as their node has room. It is rebuilt from the pods that have started. */
export class PodAdmission {
  readonly #room = new NodeCapacity();
  /** By uid. */
  readonly #admittedPods = new Map<string, AdmittedPod>();
  /** The keys of the pods whose resize waits for room. */
  readonly #deferred = new Set<string>();
  readonly #retry: (key: string) => void;

  /** `retry` gets each pod that waits to grow, when there may be room for that. */
  constructor(pods: Informer<LivePod>, retry: (key: string) => void) {
    this.#retry = retry;
    pods.subscribe({
      onChange: ({ before, now }) => {
        const live = now && !isFinished(now) ? now : undefined;
        if (before && before.metadata.uid !== live?.metadata.uid) this.#release(before.metadata.uid);
        if (!live?.status?.startTime || this.#admittedPods.has(live.metadata.uid)) return;
        const generation = wantsResize(live) ? NaN : live.metadata.generation;
        this.#admit(live, requestsOf(asAllocated(live)), generation);
      },
    });
  }

  /** Admits a pod or its resize, and takes the room for it. Otherwise it returns the reason. */
  review(pod: LivePod, node: LiveNode): AdmissionResult {
    const { uid, generation, deletionTimestamp } = pod.metadata;
    const admitted = this.#admittedPods.get(uid);
    if (isFinished(pod) || (admitted ? admitted.generation === generation : deletionTimestamp)) return {};
    const mismatch = admitted ? undefined : findMismatch(pod, node);
    if (mismatch) return { rejection: mismatch };
    const wants = requestsOf(pod);
    const shortage = this.#room.shortage(node, wants, admitted?.amounts);
    if (!shortage) {
      this.#release(uid);
      this.#admit(pod, wants, generation);
      return {};
    }
    if (!admitted) return { rejection: rejectionFor(shortage) };
    this.#deferred.add(keyOf(pod.metadata));
    return { resizeRefusal: resizeRefusalFor(shortage) };
  }

  #admit({ metadata, spec }: LivePod, amounts: Amounts, generation: number | undefined): void {
    const node = spec?.nodeName ?? '';
    this.#admittedPods.set(metadata.uid, { node, amounts, generation });
    this.#room.take(node, amounts);
  }

  #release(uid: string): void {
    const admitted = this.#admittedPods.get(uid);
    if (!admitted) return;
    this.#admittedPods.delete(uid);
    this.#room.giveBack(admitted.node, admitted.amounts);
    for (const key of this.#deferred) this.#retry(key);
    this.#deferred.clear();
  }
}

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
