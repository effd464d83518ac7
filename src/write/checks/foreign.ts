import type { V1LabelSelector, V1PodSpec } from '@kubernetes/client-node';
import {
  controllerOf,
  type KubeObject,
  type Live,
  type LiveMetadata,
  type TextMap,
  type Wire,
} from '../../api/object.js';
import type { Demands } from '../../api/placement.js';
import {
  CLAIMS,
  CRON_JOBS,
  DEPLOYMENTS,
  DISRUPTION_BUDGETS,
  NODES,
  PODS,
  type Resource,
  SERVICES,
  STATEFUL_SETS,
  STORAGE_CLASSES,
  typeMeta,
  WORKLOADS,
} from '../../api/resource.js';
import { simulatedClusterAt } from '../../cluster/state.js';
import { asksForFakeNodes, isFakeNode, isForeign, MANAGED_BY, PRODUCT } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { listWherePermitted } from '../../kube/list.js';
import { entryOf, fieldsOf, isFields } from '../../maps.js';
import { podTemplatesIn } from './planned.js';

/** What the checks need of an object that is not ours. */
export interface ForeignObject {
  kind: string;
  metadata: Pick<LiveMetadata, 'name' | 'namespace' | 'labels' | 'creationTimestamp'>;
  /** The kind of its controller, if it has one. */
  ownerKind?: string;
  /** The pods that it selects, if any. */
  selector?: Wire<V1LabelSelector>;
  /** The labels of the pod that it is, or of those that it makes. */
  podLabels?: TextMap;
  /** Where its pods may run, unless it has none or they cannot move. */
  demands?: Demands & Pick<Wire<V1PodSpec>, 'topologySpreadConstraints'>;
}

/** Every kind that a check may list. */
export const CHECKED_RESOURCES = [
  NODES,
  PODS,
  SERVICES,
  DISRUPTION_BUDGETS,
  STORAGE_CLASSES,
  CLAIMS,
  CRON_JOBS,
  ...WORKLOADS,
];

/** The objects of a cluster that no fleet made. Each kind is listed once, when a check first asks for it. */
export class ForeignObjects {
  readonly client: Client;
  readonly #namespaces: string[];
  readonly #liveNodes: LiveMetadata[] | undefined;
  readonly #lists = new Map<Resource, Promise<ForeignObject[]>>();

  /** `namespaces` are where to look, for a user who may not list across the cluster. `liveNodes` spare a list of the nodes. */
  constructor(client: Client, namespaces: string[], liveNodes?: LiveMetadata[]) {
    this.#liveNodes = liveNodes;
    this.client = client;
    this.#namespaces = namespaces;
  }

  /** The foreign objects of these kinds. It throws the server's 403 for a kind that the user may list nowhere. */
  async of(...resources: Resource[]): Promise<ForeignObject[]> {
    const lists = resources.map((resource) => entryOf(this.#lists, resource, () => this.#list(resource)));
    return (await Promise.all(lists)).flat();
  }

  /** Every pod, and every workload, which may have no pod just now. */
  podsAndWorkloads(): Promise<ForeignObject[]> {
    return this.of(...WORKLOADS, CRON_JOBS, PODS);
  }

  /** Whether the cluster has real nodes, or workloads that wait for some, as one that has scaled to zero does. */
  async isShared(): Promise<boolean> {
    const nodes = await unless([403], this.of(NODES));
    if (nodes?.length) return true;
    // Everything in a local cluster belongs to its user, and no autoscaler there can start a machine.
    if (simulatedClusterAt(this.client.connection.target)) return false;
    const workloads = nodes && (await unless([403], this.of(DEPLOYMENTS, STATEFUL_SETS)));
    return workloads?.some(({ demands }) => demands) ?? true;
  }

  async #list(resource: Resource): Promise<ForeignObject[]> {
    const areAllFake =
      simulatedClusterAt(this.client.connection.target)?.settings.kwok.manageAllNodes === true;
    const pick = (object: Live): ForeignObject | undefined => {
      const isOthers =
        isForeign(object.metadata) && !(resource === NODES && (areAllFake || isFakeNode(object.metadata)));
      return isOthers ? outline(resource, object) : undefined;
    };
    if (resource === NODES && this.#liveNodes)
      return this.#liveNodes.flatMap((metadata) => pick({ ...typeMeta(NODES), metadata }) ?? []);
    const query = { labelSelector: `${MANAGED_BY}!=${PRODUCT}`, metadataOnly: resource === NODES };
    return listWherePermitted(this.client, resource, { ...query, namespaces: this.#namespaces }, pick);
  }
}

/** The pods that an object selects. A Service and a ReplicationController have a plain map, which selects none if it is empty. */
export function podSelectorOf({ kind, spec }: KubeObject): Wire<V1LabelSelector> | undefined {
  const { selector, podSelector, type } = fieldsOf(spec);
  if (kind === 'NetworkPolicy') return fieldsOf(podSelector);
  if (!isFields(selector) || type === 'ExternalName') return undefined;
  if (kind !== 'Service' && kind !== 'ReplicationController') return selector;
  return Object.keys(selector).length > 0 ? { matchLabels: selector as TextMap } : undefined;
}

/** What the checks need of an object. Undefined if its pods ask for fake nodes, which makes it a part of the test. */
function outline({ kind }: Resource, object: Live): ForeignObject | undefined {
  const { name, namespace, labels, creationTimestamp } = object.metadata;
  const [holder] = podTemplatesIn(object);
  const pod = holder?.spec as Wire<V1PodSpec> | undefined;
  if (pod && asksForFakeNodes(pod)) return undefined;
  const ownerKind = controllerOf(object.metadata)?.kind;
  const { phase, completionTime } = fieldsOf(object.status);
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints } = pod ?? {};
  const isOver = phase === 'Succeeded' || phase === 'Failed' || completionTime !== undefined;
  // The next pod of a controller is placed anew, wherever this one runs.
  const canMove = pod && !isOver && (!pod.nodeName || (kind === 'Pod' && ownerKind !== undefined));
  return {
    kind,
    metadata: { name, namespace, labels, creationTimestamp },
    ownerKind,
    selector: podSelectorOf({ ...object, kind }),
    podLabels: holder && (fieldsOf(fieldsOf(holder.metadata).labels) as TextMap),
    demands: canMove ? { nodeSelector, affinity, tolerations, topologySpreadConstraints } : undefined,
  };
}
