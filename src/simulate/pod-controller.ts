import type { V1Container } from '@kubernetes/client-node';
import { parseRange, type Range } from '../api/addresses.js';
import { isReady } from '../api/conditions.js';
import { keyOf, type LiveNode, type LivePod, type Wire } from '../api/object.js';
import { PODS } from '../api/resource.js';
import { failedUntil } from '../fleet/marks.js';
import { unless } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import { slimMetadata } from '../kube/list.js';
import { patch, remove } from '../kube/operations.js';
import { plural } from '../wording.js';
import type { Activity } from './activity.js';
import { annotationProblem, type Course, restartsOf } from './lifecycle.js';
import { PodAddresses } from './pod-addresses.js';
import { type PodNetwork, podStatus, type PodStatus, type RunState, unreadyStatus } from './pod-status.js';
import { nextPodStep, recordedSince, stateOf } from './pod-step.js';
import { isStray, type Scope } from './scope.js';
import { WorkQueue } from './work-queue.js';

/** For pods on a node with no address. It is set aside for documentation, so nothing answers there. */
const PLACEHOLDER_HOST_IP = '192.0.2.1';

export interface PodPlayerParts {
  client: Client;
  scope: Scope;
  activity: Activity;
  concurrency: number;
  nodes: ReadonlyMap<string, LiveNode>;
  courseOf: (pod: LivePod) => Course;
  /** For nodes that have no podCIDR. */
  ranges: Range[];
  nodeIP?: string;
  runAllPods: boolean;
}

/** A pod, and when its present state began. */
export type TrackedPod = LivePod & { since: number };

/** Plays the kubelet's part for pods. It sees all bound pods, since any of them may hold an address. */
export class PodPlayer {
  readonly pods = new Map<string, TrackedPod>();
  readonly queue: WorkQueue;
  readonly strays = new Set<string>();
  readonly withoutAddress = new Set<string>();
  readonly #parts: PodPlayerParts;
  readonly #addresses = new PodAddresses();
  readonly #byNode = new Map<string, Set<string>>();
  #isSynced = false;

  constructor(parts: PodPlayerParts) {
    this.#parts = parts;
    this.queue = new WorkQueue(
      parts.concurrency,
      (key) => this.#advance(key),
      (error) => {
        parts.activity.fail('updating a pod', error);
      },
    );
  }

  pick({ metadata, spec, status }: LivePod): TrackedPod {
    const {
      containers = [],
      initContainers,
      nodeName,
      restartPolicy,
      readinessGates,
      hostNetwork,
      tolerations,
      nodeSelector,
    } = spec ?? {};
    const slim = ({ name, image, restartPolicy: policy }: Wire<V1Container>): Wire<V1Container> => ({
      name,
      image,
      restartPolicy: policy,
    });
    const essentials = { nodeName, restartPolicy, readinessGates, hostNetwork, tolerations, nodeSelector };
    const pod = {
      metadata: slimMetadata(metadata),
      spec: { ...essentials, containers: containers.map(slim), initContainers: initContainers?.map(slim) },
      status,
    };
    const before = this.pods.get(keyOf(metadata));
    const isSame =
      before?.metadata.uid === metadata.uid &&
      stateOf(before) === stateOf(pod) &&
      restartsOf(before) === restartsOf(pod);
    return { ...pod, since: isSame ? before.since : Math.min(Date.now(), recordedSince(pod)) };
  }

  onChange(pod: TrackedPod | undefined, before: TrackedPod | undefined): void {
    if (before && before.metadata.uid !== pod?.metadata.uid) this.#forget(before);
    if (!pod) return;
    const key = keyOf(pod.metadata);
    const nodeName = pod.spec?.nodeName ?? '';
    this.#byNode.set(nodeName, (this.#byNode.get(nodeName) ?? new Set<string>()).add(key));
    const held = pod.status?.podIPs?.map(({ ip }) => ip);
    if (held && !pod.spec?.hostNetwork) this.#addresses.claim(pod.metadata.uid, held);
    if (this.#isSynced) this.queue.add(key);
  }

  /** No address is handed out until all that are held are known. */
  onSynced(): void {
    if (!this.#isSynced) for (const key of this.pods.keys()) this.queue.add(key);
    this.#isSynced = true;
  }

  onNodeChange(name: string): void {
    if (this.#isSynced) for (const key of this.#byNode.get(name) ?? []) this.queue.add(key);
  }

  #forget({ metadata, spec }: LivePod): void {
    const [key, nodeName] = [keyOf(metadata), spec?.nodeName ?? ''];
    this.#byNode.get(nodeName)?.delete(key);
    if (this.#byNode.get(nodeName)?.size === 0) this.#byNode.delete(nodeName);
    this.strays.delete(key);
    this.withoutAddress.delete(key);
    if (this.#addresses.release(metadata.uid))
      for (const waiting of this.withoutAddress) this.queue.add(waiting);
  }

  async #advance(key: string): Promise<number | undefined> {
    const { client, scope, nodes, courseOf, activity, runAllPods } = this.#parts;
    const pod = this.pods.get(key);
    const node = nodes.get(pod?.spec?.nodeName ?? '');
    if (!pod || !node) return undefined;
    if (failedUntil(node.metadata) !== undefined) {
      // The node controller does this only for a node that falls silent, not for one that reports NotReady.
      if (isReady(pod) && !scope.disregards(pod.metadata))
        await this.#write(pod, unreadyStatus(pod, Date.now()));
      return undefined;
    }
    // Until its node is Ready again, the node controller would undo whatever we wrote.
    if (!isReady(node) && !scope.disregards(node.metadata)) return undefined;
    if (!pod.metadata.deletionTimestamp && !runAllPods && isStray(pod, node)) {
      this.#noteStray(key);
      return undefined;
    }

    const step = nextPodStep(pod, courseOf(pod), pod.since, Date.now());
    if (step?.type === 'wait') return step.until;
    if (step?.type === 'remove') {
      const { name, namespace, uid } = pod.metadata;
      if (await unless([404, 409], remove(client, PODS, { name, namespace, uid }, 0)))
        activity.writes.pod_removal++;
    } else if (step && (!scope.disregards(pod.metadata) || pod.metadata.deletionTimestamp)) {
      await this.#report(pod, node, step.runState);
    }
    return undefined;
  }

  async #report(pod: LivePod, node: LiveNode, runState: RunState): Promise<void> {
    const { activity } = this.#parts;
    const problem = annotationProblem(pod);
    if (problem) activity.warn('annotation', () => `pod ${keyOf(pod.metadata)}: ${problem}`);
    const network = this.#networkOf(pod, node, runState);
    if (network) await this.#write(pod, podStatus(pod, runState, network, Date.now()));
  }

  /** The patch holds only for the pod as it was seen: not for a new one of the same name, nor over another's condition. */
  async #write(pod: LivePod, status: PodStatus): Promise<void> {
    const { client, activity } = this.#parts;
    if (
      await unless(
        [404, 409],
        patch(client, PODS, pod.metadata, { type: 'merge', body: { status } }, 'status'),
      )
    )
      activity.writes.pod_status++;
  }

  #networkOf(pod: LivePod, node: LiveNode, runState: RunState): PodNetwork | undefined {
    const { ranges, nodeIP = PLACEHOLDER_HOST_IP, activity } = this.#parts;
    const internal =
      node.status?.addresses?.filter(({ type }) => type === 'InternalIP').map(({ address }) => address) ?? [];
    // A pod's status takes one address of each family.
    const own = internal.filter(
      (address, index) =>
        index === internal.findIndex((other) => other.includes(':') === address.includes(':')),
    );
    const hostIPs = own.length > 0 ? own : [nodeIP];
    if (pod.spec?.hostNetwork) return { hostIPs, podIPs: hostIPs };
    if (runState.name !== 'running') return { hostIPs, podIPs: [] };

    const key = keyOf(pod.metadata);
    const podIPs = this.#addresses.assign(pod.metadata.uid, node.spec?.podCIDRs?.map(parseRange) ?? ranges);
    this.withoutAddress.delete(key);
    if (Array.isArray(podIPs)) return { hostIPs, podIPs };
    this.withoutAddress.add(key);
    activity.warn('addresses', () => {
      const { size } = this.withoutAddress;
      return size > 0
        ? `the pod range ${podIPs.full} is full: ${plural(size, 'pod')} left Pending. Widen cidr, or the nodes' podCIDR`
        : undefined;
    });
    return undefined;
  }

  #noteStray(key: string): void {
    if (this.strays.has(key)) return;
    this.strays.add(key);
    this.#parts.activity.warn('strays', () => {
      const pods = plural(this.strays.size, 'pod');
      return `${pods} left Pending that reached fake nodes only by tolerating every taint, such as ${key}. --run-all-pods runs them`;
    });
  }
}
