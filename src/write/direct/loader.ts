import { randomUUID } from 'node:crypto';
import type { KubeObject, LiveNode, LivePod } from '../../api/object.js';
import { NODES, PODS, type Resource } from '../../api/resource.js';
import { timestamp } from '../../api/status.js';
import { arePodsStaged } from '../../cluster/staged-pods.js';
import type { KubeletSettings } from '../../config/kubelet-settings.js';
import { expected } from '../../errors.js';
import { REGION_LABEL, ZONE_LABEL } from '../../fleet/labels.js';
import { withBetaLabels } from '../../fleet/node/registration.js';
import { ApiError } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { list, withoutManagedFields } from '../../kube/list.js';
import { postAsDryRun } from '../../kube/operations.js';
import { InitialPodStatus } from '../../kubelet/pod/initial-pod-status.js';
import { fieldsOf, omit } from '../../maps.js';
import { Admission } from './admission.js';
import type { EtcdStore } from './etcd-store.js';

interface Hosts {
  nodes: Map<string, LiveNode>;
  initialStatus?: InitialPodStatus;
}

/** Stores Nodes or Pods as the API server would have, and a bound pod as its kubelet would have reported it. */
export class Loader {
  readonly #client: Client;
  readonly #resource: Resource;
  readonly #store: EtcdStore;
  readonly #kubelet: KubeletSettings | undefined;
  readonly #admission = new Admission();
  #hosts: Promise<Hosts> | undefined;

  /** `kubelet` holds the settings of the cluster's `run`, if that is at work. */
  constructor(client: Client, resource: Resource, store: EtcdStore, kubelet?: KubeletSettings) {
    this.#client = client;
    this.#resource = resource;
    this.#store = store;
    this.#kubelet = kubelet;
  }

  /** Stores the object. Returns false if the server would refuse it or its name is taken, and the API will then say why. */
  async load(object: KubeObject): Promise<boolean> {
    const { nodeName } = fieldsOf(object.spec);
    const hosts = typeof nodeName === 'string' ? await (this.#hosts ??= this.#findHosts()) : undefined;
    const node = hosts?.nodes.get(String(nodeName));
    // An admission plugin can copy these from a node to its pods.
    const topology = [ZONE_LABEL, REGION_LABEL].map((key) => node?.metadata.labels?.[key]).join(' ');
    const admitted = await this.#admission.admit(withBetaLabels(object), this.#dryRun, topology);
    if (!admitted) return false;

    const now = Date.now();
    const metadata = { ...admitted.metadata, uid: randomUUID(), creationTimestamp: timestamp(now) };
    const created = { ...admitted, metadata };
    const started = node && hosts?.initialStatus?.start(created as unknown as LivePod, node, now);
    return this.#store.create({ ...created, ...started });
  }

  readonly #dryRun = async (object: KubeObject): Promise<KubeObject | undefined> => {
    try {
      const admitted = await postAsDryRun(this.#client, this.#resource, object);
      const metadata = omit(fieldsOf(admitted.metadata), ['uid', 'creationTimestamp', 'managedFields']);
      return { ...admitted, metadata: { ...metadata, name: admitted.metadata.name } };
    } catch (error) {
      if (expected(error, ApiError).fatal) throw Object.assign(error as ApiError, { maybeStored: false });
      return undefined;
    }
  };

  async #findHosts(): Promise<Hosts> {
    const items = await list(this.#client, NODES, { fromCache: true }, withoutManagedFields<LiveNode>);
    const nodes = new Map(items.map((node) => [node.metadata.name, node]));
    if (!this.#kubelet || (await arePodsStaged(this.#client, this.#kubelet))) return { nodes };
    const initialStatus = new InitialPodStatus(this.#kubelet, nodes);
    // A list that starts again would show some pods twice.
    const seen = new Set<string>();
    await list(this.#client, PODS, { fieldSelector: 'spec.nodeName!=' }, (pod: LivePod) => {
      if (!seen.has(pod.metadata.uid)) initialStatus.note(pod);
      seen.add(pod.metadata.uid);
      return undefined;
    });
    return { nodes, initialStatus };
  }
}
