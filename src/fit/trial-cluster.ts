import type { V1PodSpec } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { droppedPaths, fieldPathsOf } from '../api/field-paths.js';
import { keyOf, type KubeObject, type TextMap, type Wire } from '../api/object.js';
import { type Amounts, requestsOf } from '../api/requests.js';
import {
  collectionPath,
  NAMESPACES,
  NODES,
  objectPath,
  PODS,
  REPLICA_SETS,
  typeMeta,
} from '../api/resource.js';
import { startComponents } from '../cluster/components/start.js';
import { stopComponents } from '../cluster/components/stop.js';
import type { ClusterState } from '../cluster/state.js';
import { ClusterError, InputError, INTERRUPTED } from '../errors.js';
import { ZONE_LABEL } from '../fleet/labels.js';
import { declaredFeaturesFor, withBetaLabels } from '../fleet/node/registration.js';
import { hasStatus, unless } from '../kube/http/api-error.js';
import { type Client, fetchJson, send } from '../kube/http/client.js';
import { patch, post, postAsDryRun } from '../kube/operations.js';
import { fieldsOf } from '../maps.js';
import type { Until } from '../observe/observe.js';
import type { PodDemand, PodShape } from './demand.js';
import type { SchedulingResults } from './scheduling-results.js';
import type { TrialNode } from './supply.js';

/** A pod shape, with the spec that the API server admits for it. */
export interface AdmittedShape extends PodShape {
  id: string;
  admitted: Wire<V1PodSpec>;
  requests: Amounts;
  /** A key that is the same for shapes whose selector, affinity and tolerations allow the same nodes. */
  nodeConstraints: string;
}

/** One pod to place. */
export interface TrialPod {
  /** Identifies the pod in every trial. */
  id: number;
  shape: AdmittedShape;
  labels: TextMap;
  /** How much of the scarcest resource it requests, where the largest pod has 1. */
  size?: number;
  /** The zone that its volumes keep it to. */
  zone?: string;
}

export interface BoundPod extends TrialPod {
  node: string;
}

export interface TrialResult {
  placed: BoundPod[];
  refused: UnschedulablePod[];
}

export interface UnschedulablePod extends TrialPod {
  reason: string;
}

const CONCURRENCY = 32;
const OWNER_LABEL = 'fake-nodes/owner';
/** A scheduler that gives no verdict for this long is at fault. */
const SILENCE_MS = 60_000;

/** The cluster on which trials are held. */
export class TrialCluster {
  readonly #cluster: ClusterState;
  readonly #client: Client;
  readonly #results: SchedulingResults;
  readonly #until: Until;
  readonly #namespaces = new Set<string>();
  /** Numbers the pods. No name is used twice, so no scheduling result can be taken for a later pod's. */
  #serial = 0;

  constructor(cluster: ClusterState, client: Client, results: SchedulingResults, until: Until) {
    this.#cluster = cluster;
    this.#client = client;
    this.#results = results;
    this.#until = until;
  }

  /** Has the API server complete each pod shape with default requests, its overhead and its priority. */
  async admit({ context, shapes }: PodDemand): Promise<AdmittedShape[]> {
    for (const [resource, object] of context) {
      const { name, labels, namespace = 'default' } = object.metadata;
      const placed = { ...object, metadata: { name, labels, ...(resource.namespaced && { namespace }) } };
      const isNew = await asInput(
        `${object.kind} ${name}`,
        unless([409], post(this.#client, resource, placed)),
      );
      if (!isNew && labels && resource === NAMESPACES)
        await patch(this.#client, resource, { name }, { type: 'merge', body: { metadata: { labels } } });
    }
    return pLimit(CONCURRENCY).map(shapes, async (shape, index) => {
      const id = String(index);
      const pod = await asInput(
        shape.owner,
        postAsDryRun(this.#client, PODS, this.#podOf({ ...shape, id }, shape.pods[0])),
      );
      if (shape.isSpread) await post(this.#client, REPLICA_SETS, ownerOf({ ...shape, id }));
      const admitted = pod.spec as Wire<V1PodSpec>;
      const dropped = droppedPaths(fieldPathsOf(shape.spec), admitted);
      if (dropped.length > 0)
        throw new InputError(
          `${shape.owner}: the API server drops ${dropped.join(', ')}. Turn the feature on with kubeFeatureGates in a KwokctlConfiguration`,
        );
      const { nodeSelector, affinity, tolerations } = admitted;
      const nodeConstraints = JSON.stringify([nodeSelector, affinity?.nodeAffinity, tolerations]);
      return { ...shape, id, admitted, nodeConstraints, requests: requestsOf(pod) };
    });
  }

  async clear(): Promise<void> {
    await stopComponents(this.#cluster, ['kube-scheduler'], 0);
    const paths = [
      ...[...this.#namespaces].map((namespace) => collectionPath(PODS, namespace)),
      collectionPath(NODES),
    ];
    // A slice at a time, so that no request takes too long.
    for (const path of paths) await this.#deleteAll(path);
  }

  /**
   * Adds nodes with the pods that they hold. Those that are `evicted` stay there as Terminating, as on a dead node.
   * The scheduler starts anew, so that it knows all of them before it judges a pod.
   */
  async add(hosts: TrialNode[], boundPods: BoundPod[] = [], evicted: BoundPod[] = []): Promise<void> {
    await stopComponents(this.#cluster, ['kube-scheduler'], 0);
    await inParallel(hosts, async ({ node, daemons }) => {
      const status = fieldsOf(node.status);
      const features = declaredFeaturesFor(status, this.#cluster.settings.kwokctl.kubeVersion);
      await post(this.#client, NODES, withBetaLabels({ ...node, status: { ...status, ...features } }));
      for (const shape of daemons)
        await post(this.#client, PODS, this.#podOf(shape, shape.pods[0], node.metadata.name));
    });
    await inParallel(boundPods, (pod) => post(this.#client, PODS, this.#podOf(pod.shape, pod, pod.node)));
    await inParallel(evicted, async (boundPod) => {
      const pod = this.#podOf(boundPod.shape, boundPod, boundPod.node);
      await post(this.#client, PODS, pod);
      await this.#delete(objectPath(PODS, pod.metadata), 30);
    });
    await startComponents(this.#cluster, ['kube-scheduler'], { signal: this.#client.signal });
  }

  /** Creates the pods in order, and waits until each is bound or refused. Those that are refused are deleted again. */
  async schedule(pods: TrialPod[]): Promise<TrialResult> {
    const { awaited, refusals, bindings } = this.#results;
    const submissions = pods.map((pod) => ({ pod, object: this.#podOf(pod.shape, pod) }));
    const submit = (some: typeof submissions): Promise<void> => {
      for (const { object } of some) awaited.add(keyOf(object.metadata));
      return inParallel(some, ({ object }) => post(this.#client, PODS, object));
    };
    // A scheduler that is still starting would take what it finds in any order. Among like pods order is no matter.
    await submit(submissions.slice(0, 1));
    await this.#untilScheduled();
    for (let [from, to] = [1, 2]; from < submissions.length; to++)
      if (pods[to]?.shape !== pods[from]?.shape) await submit(submissions.slice(from, (from = to)));
    await this.#untilScheduled();
    const refused = submissions.flatMap(({ pod, object }) => {
      const reason = refusals.get(keyOf(object.metadata));
      return reason === undefined ? [] : { object, pod: { ...pod, reason } };
    });
    const placed = submissions.flatMap(({ pod, object }) => {
      const node = bindings.get(keyOf(object.metadata));
      return node === undefined ? [] : { ...pod, node };
    });
    await inParallel(refused, ({ object }) => this.#delete(objectPath(PODS, object.metadata)));
    return { placed, refused: refused.map(({ pod }) => pod) };
  }

  async #untilScheduled(): Promise<void> {
    const { awaited } = this.#results;
    for (let before = Infinity; awaited.size > 0;) {
      if (this.#client.signal?.aborted) throw new ClusterError(INTERRUPTED);
      if (awaited.size === before)
        throw new ClusterError(
          `the scheduler has neither bound nor refused any pod for ${SILENCE_MS / 1000} s`,
        );
      before = awaited.size;
      await this.#until(() => awaited.size === 0, SILENCE_MS);
    }
  }

  #podOf(
    shape: PodShape & { id: string },
    { labels, zone }: Partial<PodShape['pods'][number]> = {},
    nodeName?: string,
  ): KubeObject {
    const { namespace, spec, isSpread, id } = shape;
    this.#namespaces.add(namespace);
    const name = `pod-${String(this.#serial++).padStart(8, '0')}`;
    const owner = {
      ...typeMeta(REPLICA_SETS),
      name: `owner-${id}`,
      uid: id,
      controller: true,
    };
    const owned = isSpread && { labels: { ...labels, [OWNER_LABEL]: id }, ownerReferences: [owner] };
    const nodeSelector =
      zone === undefined ? spec.nodeSelector : { [ZONE_LABEL]: zone, ...spec.nodeSelector };
    return {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace, labels, ...owned },
      spec: { ...spec, nodeSelector, nodeName },
    };
  }

  async #deleteAll(path: string): Promise<void> {
    for (let isDone = false; !isDone;) {
      const { items } = await fetchJson<{ items?: unknown[] }>(this.#client, {
        method: 'DELETE',
        path: `${path}?limit=${SLICE}`,
        body: AT_ONCE,
      });
      isDone = !items || items.length < SLICE;
    }
  }

  #delete(path: string, gracePeriodSeconds = 0): Promise<unknown> {
    return send(this.#client, { method: 'DELETE', path, body: { ...AT_ONCE, gracePeriodSeconds } });
  }
}

/** The ReplicaSet of a shape, which the scheduler looks up to spread its pods by default. No controller acts on it here. */
function ownerOf({ namespace, id }: PodShape & { id: string }): KubeObject {
  const labels = { [OWNER_LABEL]: id };
  return {
    ...typeMeta(REPLICA_SETS),
    metadata: { name: `owner-${id}`, namespace },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'none', image: 'none' }] } },
    },
  };
}

const AT_ONCE = { apiVersion: 'v1', kind: 'DeleteOptions', gracePeriodSeconds: 0 };
const SLICE = 5000;

/** Does the work for each item, a few at a time. After a failure, no more is begun. */
async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const limit = pLimit(CONCURRENCY);
  await limit.map(items, work).finally(() => limit.clearQueue());
}

/** What the API server refuses as invalid is a mistake in the fleet. */
function asInput<T>(owner: string, request: Promise<T>): Promise<T> {
  return request.catch((error: unknown) => {
    throw hasStatus(error, 400, 403, 422)
      ? new InputError(`${owner}: ${error.message}`, { cause: error })
      : error;
  });
}
