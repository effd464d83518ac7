import { parseRange, type Range } from '../../api/addresses.js';
import { keyOf, type LiveNode, type LivePod } from '../../api/object.js';
import { isFinished } from '../../api/status.js';
import type { KwokOptions } from '../../config/kwok/schema.js';
import { plural } from '../../message.js';
import type { PodContext } from '../context.js';
import type { ContainerState } from './container-state.js';
import { PodAddresses } from './pod-addresses.js';
import type { PodNetwork } from './pod-status.js';

/** The hostIP of pods on a node with no address. It is reserved for documentation, so nothing answers there. */
const PLACEHOLDER_HOST_IP = '192.0.2.1';

/** Gives each pod its addresses and takes them back, as a CNI plugin does. */
export class NetworkPlugin {
  /** The pods whose range is full. */
  readonly waiting = new Set<string>();
  readonly #context: PodContext;
  readonly #ranges: Range[];
  readonly #addresses = new PodAddresses();
  readonly #retries: ((key: string) => void)[] = [];

  /** `ranges` are for nodes that have no podCIDR. */
  constructor(context: PodContext, ranges: Range[]) {
    this.#context = context;
    this.#ranges = ranges;
    context.pods.subscribe({
      onChange: ({ key, before, now }) => {
        // A finished pod still shows its addresses, but its sandbox is gone.
        const holder = now && !isFinished(now) ? now : undefined;
        if (before && before.metadata.uid !== holder?.metadata.uid) {
          this.waiting.delete(key);
          if (this.#addresses.release(before.metadata.uid))
            for (const next of this.waiting) for (const retry of this.#retries) retry(next);
        }
        const held = holder?.status?.podIPs?.map(({ ip }) => ip);
        if (holder && held && !holder.spec?.hostNetwork) this.#addresses.claim(holder.metadata.uid, held);
      },
    });
  }

  /** `retry` gets each waiting pod when an address is free again. */
  onAddressFreed(retry: (key: string) => void): void {
    this.#retries.push(retry);
  }

  /** The addresses to report in this state. Undefined if the pod has to wait for one. */
  networkOf(pod: LivePod, node: LiveNode, containerState: ContainerState): PodNetwork | undefined {
    const assign: Assign = (podCIDRs) => this.#addresses.assign(pod.metadata.uid, podCIDRs ?? this.#ranges);
    const network = connectPod(
      pod,
      node,
      this.#context.config.kwok,
      containerState.name === 'running' ? assign : () => [],
    );
    return this.#unlessFull(pod, network);
  }

  /** The pod's own addresses, which are the same each time. Undefined if it has to wait for them. */
  addressesOf(pod: LivePod, node: LiveNode | undefined): string[] | undefined {
    const ranges = node?.spec?.podCIDRs?.map(parseRange) ?? this.#ranges;
    return this.#unlessFull(pod, this.#addresses.assign(pod.metadata.uid, ranges));
  }

  hostIPsOf(node: LiveNode | undefined): string[] {
    return hostIPsOf(node, this.#context.config.kwok);
  }

  #unlessFull<T extends object>(pod: LivePod, network: T | { full: string }): T | undefined {
    const key = keyOf(pod.metadata);
    this.waiting.delete(key);
    if (!('full' in network)) return network;
    this.waiting.add(key);
    this.#context.activity.warn('addresses', () => {
      const { size } = this.waiting;
      return size > 0
        ? `the pod range ${network.full} is full: ${plural(size, 'pod')} left Pending. Widen the kubelet's cidr setting, or the nodes' podCIDR`
        : undefined;
    });
    return undefined;
  }
}

/** Gives addresses from a node's own ranges, if it has any. */
type Assign = (podCIDRs: Range[] | undefined) => ReturnType<PodAddresses['assign']>;

/** A pod's addresses on this node, or the range that is full. */
export function connectPod(
  pod: LivePod,
  node: LiveNode,
  options: KwokOptions,
  assign: Assign,
): PodNetwork | { full: string } {
  const hostIPs = hostIPsOf(node, options);
  const podIPs = pod.spec?.hostNetwork ? hostIPs : assign(node.spec?.podCIDRs?.map(parseRange));
  return Array.isArray(podIPs) ? { hostIPs, podIPs } : podIPs;
}

/** A pod's status takes one address of each family. */
function hostIPsOf(node: LiveNode | undefined, { nodeIP = PLACEHOLDER_HOST_IP }: KwokOptions): string[] {
  const internal = node?.status?.addresses
    ?.filter(({ type }) => type === 'InternalIP')
    .map(({ address }) => address);
  const firstOfFamily = internal?.filter(
    (address, index) =>
      index === internal.findIndex((other) => other.includes(':') === address.includes(':')),
  );
  return firstOfFamily?.length ? firstOfFamily : [nodeIP];
}
