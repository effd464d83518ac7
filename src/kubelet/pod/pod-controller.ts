import { keyOf, type LiveNode, type LivePod } from '../../api/object.js';
import { NODES, PODS } from '../../api/resource.js';
import { isReady } from '../../api/status.js';
import { isFailed } from '../../fleet/node/failure.js';
import { unless } from '../../kube/http/api-error.js';
import { listPage } from '../../kube/list.js';
import { patch, putStatus, remove } from '../../kube/operations.js';
import type { Change } from '../../kube/watch/informer.js';
import { message, option, plural } from '../../message.js';
import type { PodContext, StagedKinds } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import {
  type AdmissionResult,
  hasMovedOn,
  recordedSince,
  type ContainerState,
  stateOf,
} from './container-state.js';
import { compileTimings, annotationProblem, type PodTimings } from './lifecycle.js';
import { Mounts } from './mounts.js';
import { PodAdmission } from './pod-admission.js';
import type { NetworkPlugin } from './pod-network.js';
import { podStatus, readyAgainStatus, unreadyStatus } from './pod-status.js';
import { nextPodStep } from './pod-step.js';

/** Takes each pod on our nodes through its life. */
export class PodController {
  readonly #queue: WorkQueue;
  /** The pods that are left Pending because of `KubeletScope.skips`. */
  readonly strays = new Set<string>();
  readonly #context: PodContext;
  readonly #network: NetworkPlugin;
  readonly #staged: StagedKinds | undefined;
  readonly #timingsOf: (pod: LivePod) => PodTimings;
  readonly #admission: PodAdmission | undefined;

  readonly #mounts: Mounts | undefined;
  /** When each pod's present state began. */
  readonly #since = new Map<string, number>();

  constructor(context: PodContext, network: NetworkPlugin, mounts?: Mounts, staged?: StagedKinds) {
    const { nodes, pods, config } = context;
    this.#context = context;
    this.#timingsOf = compileTimings(config, nodes.cache);
    this.#queue = new WorkQueue(context, 'updating a pod', (key) => this.#reconcile(key));
    const retry = this.#queue.add;
    this.#network = network;
    network.onAddressFreed(retry);
    this.#staged = staged;
    staged?.onChange(() => [...pods.cache.keys()].forEach(retry));
    // Admission subscribes first, so no room is handed out until all that is held is known.
    this.#admission = config.admitAll && !config.byFleet ? undefined : new PodAdmission(pods, retry);
    this.#mounts = mounts;
    mounts?.onArrival(retry);
    pods.subscribe({ onChange: (change) => this.#onPodChange(change) });
    const podsOn = pods.index(({ spec }) => spec?.nodeName ?? '');
    nodes.subscribe({ onChange: ({ key: node }) => [...podsOn(node)].forEach(retry) });
  }

  #onPodChange({ key, before, now }: Change<LivePod>): void {
    const isSamePod = before !== undefined && before.metadata.uid === now?.metadata.uid;
    if (!isSamePod) this.strays.delete(key);
    if (!now) this.#since.delete(key);
    else if (!isSamePod || hasMovedOn(before, now))
      this.#since.set(key, Math.min(this.#context.clock.now(), recordedSince(now)));
    if (now) this.#queue.add(key);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const { client, clock, scope, nodes, pods, activity } = this.#context;
    const pod = pods.cache.get(key);
    const node = nodes.cache.get(pod?.spec?.nodeName ?? '');
    if (!pod || !node) return undefined;
    if (isFailed(node.metadata)) {
      // The controller manager marks pods unready only if it has itself found the node to be down.
      if (isReady(pod) && !isReady(node) && !scope.disregards(pod.metadata))
        await this.#patchStatus(pod, unreadyStatus(clock.now()));
      return undefined;
    }
    // Until its node is Ready again, the node controller would undo whatever we wrote.
    if (!isReady(node) && !scope.disregards(node.metadata)) return undefined;
    if (!pod.metadata.deletionTimestamp && scope.skips(pod, node)) {
      this.#noteStray(key);
      return undefined;
    }

    const isOursToReport = !scope.disregards(pod.metadata);
    if (isOursToReport && this.#staged?.governs(PODS)) {
      // No Stage knows of `fail`, so the pod is made ready again here after its node recovers.
      const status = readyAgainStatus(pod, clock.now());
      if (status) await this.#patchStatus(pod, status);
      return undefined;
    }
    const timings = this.#timingsOf(pod);
    const admission = isOursToReport ? await this.#admit(pod, node, timings) : {};
    const now = clock.now();
    const step = nextPodStep({ pod, timings, since: this.#since.get(key) ?? now, now, ...admission });
    if (!step || step.type === 'wait') return step?.until;
    const { name, namespace, uid, deletionTimestamp, finalizers } = pod.metadata;
    // A finalizer may wait for a final phase, so a deleted pod gets one even if its status is otherwise not ours to write.
    if (step.type === 'report' && (isOursToReport || (deletionTimestamp && finalizers?.length)))
      await this.#report(pod, node, step.containerState, admission);
    else if (
      deletionTimestamp &&
      (await unless([404, 409], remove(client, PODS, { name, namespace, uid }, 0)))
    )
      activity.writes.pod_removal++;
    return undefined;
  }

  async #admit(pod: LivePod, node: LiveNode, timings: PodTimings): Promise<AdmissionResult> {
    let admission = timings.isAlwaysAdmitted ? undefined : this.#admission?.review(pod, node);
    if (admission?.rejection) {
      // A rejection is final, and the watch of nodes may not show yet that this one has grown.
      const query = { fieldSelector: `metadata.name=${node.metadata.name}` };
      const { items } = await listPage<LiveNode>(this.#context.client, NODES, query, 1);
      if (this.#context.pods.cache.get(keyOf(pod.metadata)) === pod)
        admission = this.#admission?.review(pod, items?.[0] ?? node);
    }
    const mayBeHeld = timings.requiresMounts && stateOf(pod) === 'pending';
    return { ...admission, hold: mayBeHeld ? this.#mounts?.holdOf(pod) : undefined };
  }

  async #report(
    pod: LivePod,
    node: LiveNode,
    containerState: ContainerState,
    admission: AdmissionResult,
  ): Promise<void> {
    const problem = annotationProblem(pod);
    if (problem) this.#context.activity.warn('annotation', () => `pod ${keyOf(pod.metadata)}: ${problem}`);
    const network = this.#network.networkOf(pod, node, containerState);
    if (!network) return;
    const status = podStatus(pod, containerState, network, this.#context.clock.now(), admission);
    await this.#write(
      putStatus(this.#context.client, PODS, { ...pod, status: { ...pod.status, ...status } }),
    );
  }

  #patchStatus({ metadata }: LivePod, status: object): Promise<void> {
    const change = { type: 'strategic', body: { status } } as const;
    return this.#write(patch(this.#context.client, PODS, metadata, change, 'status'));
  }

  /** A write holds only for the pod as it was seen: not for a new one of the same name, nor over another's condition. */
  async #write(writing: Promise<unknown>): Promise<void> {
    if (await unless([404, 409], writing)) this.#context.activity.writes.pod_status++;
  }

  #noteStray(key: string): void {
    if (this.strays.has(key)) return;
    this.strays.add(key);
    this.#context.activity.warn('strays', () => {
      const pods = plural(this.strays.size, 'pod');
      return message`${pods} left Pending that reached fake nodes only by tolerating every taint, such as ${key}. ${option('runAllPods')} runs them`;
    });
  }
}
