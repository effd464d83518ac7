import { isFinished } from '../../api/conditions.js';
import { asAllocated } from '../../api/containers.js';
import { keyOf } from '../../api/object.js';
import { type Amounts, requestsOf } from '../../api/requests.js';
import type { LiveNode, LivePod } from '../../api/wire.js';
import { Informer } from '../../kube/watch/informer.js';
import type { Clearance } from './container-state.js';
import { rejectionFor, resizeRefusalFor, Room } from './node-capacity.js';
import { findMismatch } from './node-mismatch.js';
import { wantsResize } from './resize.js';

interface Tenancy {
  node: string;
  amounts: Amounts;
  /** The generation of the spec that these are the requests of. */
  generation: number | undefined;
}

/** Admits pods, and resizes, for as long as their node has room. It is rebuilt from the pods that have started. */
export class PodAdmission {
  readonly #room = new Room();
  /** By uid. */
  readonly #tenants = new Map<string, Tenancy>();
  /** The keys of the pods whose resize waits for room. */
  readonly #deferred = new Set<string>();
  readonly #retry: (key: string) => void;

  /** `retry` gets each pod that waits to grow, when there may be room for that. */
  constructor(pods: Informer<LivePod>, retry: (key: string) => void) {
    this.#retry = retry;
    pods.subscribe({
      onChange: ({ before, now }) => {
        const tenant = now && !isFinished(now) ? now : undefined;
        if (before && before.metadata.uid !== tenant?.metadata.uid) this.#release(before.metadata.uid);
        if (!tenant?.status?.startTime || this.#tenants.has(tenant.metadata.uid)) return;
        const generation = wantsResize(tenant) ? NaN : tenant.metadata.generation;
        this.#admit(tenant, requestsOf(asAllocated(tenant)), generation);
      },
    });
  }

  /** Gives the pod the room that its spec asks for, or says why not. */
  review(pod: LivePod, node: LiveNode): Clearance {
    const { uid, generation, deletionTimestamp } = pod.metadata;
    const tenancy = this.#tenants.get(uid);
    if (isFinished(pod) || (tenancy ? tenancy.generation === generation : deletionTimestamp)) return {};
    const mismatch = tenancy ? undefined : findMismatch(pod, node);
    if (mismatch) return { rejection: mismatch };
    const wants = requestsOf(pod);
    const shortage = this.#room.shortage(node, wants, tenancy?.amounts);
    if (!shortage) {
      this.#release(uid);
      this.#admit(pod, wants, generation);
      return {};
    }
    if (!tenancy) return { rejection: rejectionFor(shortage) };
    this.#deferred.add(keyOf(pod.metadata));
    return { resizeRefusal: resizeRefusalFor(shortage) };
  }

  #admit({ metadata, spec }: LivePod, amounts: Amounts, generation: number | undefined): void {
    const node = spec?.nodeName ?? '';
    this.#tenants.set(metadata.uid, { node, amounts, generation });
    this.#room.take(node, amounts);
  }

  #release(uid: string): void {
    const tenancy = this.#tenants.get(uid);
    if (!tenancy) return;
    this.#tenants.delete(uid);
    this.#room.giveBack(tenancy.node, tenancy.amounts);
    for (const key of this.#deferred) this.#retry(key);
    this.#deferred.clear();
  }
}
