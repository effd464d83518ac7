import type { Range } from '../../api/addresses.js';
import type { LiveNode, LivePod } from '../../api/object.js';
import { requestsOf } from '../../api/requests.js';
import { isFinished } from '../../api/status.js';
import type { KubeletSettings } from '../../config/kubelet-settings.js';
import { isUp } from '../../fleet/node/failure.js';
import { createScope, type KubeletScope } from '../scope.js';
import type { ContainerState } from './container-state.js';
import { compileTimings, type PodTimings } from './lifecycle.js';
import { rejectionFor, NodeCapacity } from './node-capacity.js';
import { findUncontestedRanges, podRanges, UpperAddresses } from './pod-addresses.js';
import { findMismatch } from './pod-admission.js';
import { connectPod } from './pod-network.js';
import { type PodNetwork, podStatus } from './pod-status.js';
import { nextPodStep } from './pod-step.js';

const NO_NETWORK = { hostIPs: [], podIPs: [] };

/** Starts pods before they are stored, as the local cluster's `run` would a moment after. */
export class InitialPodStatus {
  readonly #held = new Set<string>();
  readonly #addresses = new UpperAddresses(this.#held);
  readonly #room = new NodeCapacity();
  readonly #config: KubeletSettings;
  readonly #scope: KubeletScope;
  readonly #ranges: Range[];
  readonly #timingsOf: (pod: LivePod) => PodTimings;

  readonly #isSafe: (node: LiveNode) => boolean;

  constructor(config: KubeletSettings, nodes: ReadonlyMap<string, LiveNode>) {
    this.#config = config;
    this.#scope = createScope({ kwok: config.kwok, isLocal: true });
    this.#ranges = podRanges(config.kwok.cidr);
    const admitsAll = [config, ...Object.values(config.byFleet ?? {})].some(({ admitAll }) => admitAll);
    this.#isSafe = findUncontestedRanges([...nodes.values()], this.#ranges, admitsAll);
    this.#timingsOf = compileTimings(config, nodes);
  }

  /** Counts the requests and the addresses of a bound pod that exists already. */
  note(pod: LivePod): void {
    if (isFinished(pod)) return;
    this.#room.take(pod.spec?.nodeName ?? '', requestsOf(pod));
    for (const { ip } of pod.status?.podIPs ?? []) this.#held.add(ip);
  }

  /** The new pod with a Running or rejected status. It is returned unchanged if `run` has more to decide or to wait for. */
  start(pod: LivePod, node: LiveNode, now: number): LivePod {
    const isNodeUp = this.#scope.manages(node.metadata) && isUp(node);
    if (!isNodeUp || this.#scope.disregards(pod.metadata) || findMismatch(pod, node)) return pod;

    const [wants, timings] = [requestsOf(pod), this.#timingsOf(pod)];
    const shortage = timings.isAlwaysAdmitted ? undefined : this.#room.shortage(node, wants);
    if (shortage) return reported(pod, { name: 'rejected', cause: rejectionFor(shortage) }, NO_NETWORK, now);
    this.#room.take(node.metadata.name, wants);
    const step =
      timings.requiresMounts || hasClaim(pod) ? undefined : nextPodStep({ pod, timings, since: now, now });
    if (step?.type !== 'report' || step.containerState.name !== 'running' || !this.#isSafe(node)) return pod;
    const network = connectPod(pod, node, this.#config.kwok, (podCIDRs) =>
      this.#addresses.assign(podCIDRs ?? this.#ranges),
    );
    return 'full' in network ? pod : reported(pod, step.containerState, network, now);
  }
}

function reported(pod: LivePod, containerState: ContainerState, network: PodNetwork, now: number): LivePod {
  return { ...pod, status: { ...pod.status, ...podStatus(pod, containerState, network, now) } };
}

function hasClaim({ spec }: LivePod): boolean {
  return (
    Boolean(spec?.resourceClaims?.length) ||
    (spec?.volumes?.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral) ?? false)
  );
}
