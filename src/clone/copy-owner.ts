// Copies one owner of pods into a clone. The live pods count, not their template: webhooks and limit ranges have changed them.
import type { KubeObject, LivePod, TextMap } from '../api/object.js';
import { mayRunOn } from '../api/placement.js';
import { formatQuantity, UNIT } from '../api/quantity.js';
import { type Amounts, exceeds, needsEqualLimit, requestsOf } from '../api/requests.js';
import { recordNeeds } from '../fleet/cloned-needs.js';
import { ZONE_LABEL } from '../fleet/labels.js';
import { deepMerge, fieldsOf, filterEntries, groupBy, itemsOf, mapValues, withoutEmpty } from '../maps.js';
import type { SourcePod, SourceWorkload } from './inventory.js';
import { lastingTaints } from './labels.js';
import type { SourceNode } from './node-source.js';
import type { PodOwner } from './owners.js';
import type { PodSpec } from './pod-schema.js';
import { disksOf, type Loss, portableSpec } from './portable.js';
import { keysOf } from './selected.js';

/** What the copies of all owners share. */
export interface CopyContext {
  /** The nodes that are cloned, by name. */
  nodes: ReadonlyMap<string, SourceNode>;
  namingKeys: ReadonlySet<string>;
  podKeys: ReadonlySet<string>;
  /** The priority class of pods that name none. */
  defaultClass?: string;
}

export interface PodTemplate {
  metadata: { labels?: TextMap; annotations?: TextMap };
  spec: object;
}

export interface Copy {
  object?: KubeObject;
  /** The pods of an owner that the clone cannot have. */
  groups?: { template: PodTemplate; count: number }[];
  losses: Loss[];
}

/** The labels that a controller gives each pod anew. */
const GIVEN_LABELS =
  /^(pod-template-(hash|generation)|controller-revision-hash|statefulset\.kubernetes\.io\/pod-name|apps\.kubernetes\.io\/pod-index)$/;

export function copyPodOwner(podOwner: PodOwner, context: CopyContext): Copy {
  const { kind, workload, pods } = podOwner;
  const isElsewhere = ({ spec }: SourcePod): boolean =>
    spec.nodeName !== undefined && !context.nodes.has(spec.nodeName);
  const isForEachNode = kind === 'DaemonSet' || kind === 'Node';
  if (workload && isForEachNode)
    return copyDaemonSet(
      workload,
      pods.filter((pod) => !isElsewhere(pod)),
      context,
    );
  // A pod that merely happens to be on a node that is left out may be on a cloned one tomorrow.
  const couldMove = ({ spec }: SourcePod): boolean =>
    !isForEachNode &&
    !workload?.spec.template.spec.nodeName &&
    [...context.nodes.values()].some((node) => mayRunOn(spec, node.metadata, lastingTaints(node)));
  if (pods.length > 0 && pods.every(isElsewhere) && !pods.some(couldMove)) return { losses: ['elsewhere'] };
  if (workload) return copyWorkload(workload, pods, context);
  if (isForEachNode)
    return asDaemonSet({ ...podOwner, pods: pods.filter((pod) => !isElsewhere(pod)) }, context);

  return asPods(podOwner, context);
}

/** Copies the pods themselves, for an owner that a clone cannot have. */
function asPods({ kind, name, namespace, pods }: PodOwner, context: CopyContext): Copy {
  const shapes = shapesOf(pods.map(unbound), (key) => context.podKeys.has(key), context, pods);
  const losses = [...new Set(shapes.flatMap((shape) => shape.losses))];
  const [{ template }] = shapes as [PodShape];
  if (kind !== 'Pod') return { groups: shapes, losses };
  return {
    object: {
      apiVersion: 'v1',
      kind,
      metadata: { name, namespace, ...template.metadata },
      spec: template.spec,
    },
    losses,
  };
}

function copyWorkload(
  { kind, metadata, spec }: SourceWorkload,
  pods: SourcePod[],
  context: CopyContext,
): Copy {
  const { replicas = 1, selector, template: given, volumeClaimTemplates = [] } = spec;
  const isDaemon = kind === 'DaemonSet';
  if (!isDaemon && replicas === 0) return { losses: [] };
  // A DaemonSet's controller has pinned each pod to its node, and let it tolerate more.
  const own: PodSpec = isDaemon ? { affinity: given.spec.affinity, tolerations: given.spec.tolerations } : {};
  const live = pods.map((pod) => ({ ...pod, spec: { ...pod.spec, ...own, nodeName: given.spec.nodeName } }));
  const isKept = (key: string): boolean =>
    keysOf(selector).includes(key) || (context.podKeys.has(key) && !GIVEN_LABELS.test(key));
  const planned = { ...given, spec: { priorityClassName: context.defaultClass, ...given.spec } };
  const models = live.length > 0 ? live : [planned];
  const [{ template: commonest, losses }, ...others] = shapesOf(models, isKept, context) as [
    PodShape,
    ...PodShape[],
  ];
  // The pods of a StatefulSet list the volumes of its claim templates too.
  const annotations = needsOf(
    isDaemon ? [] : pods,
    models,
    context,
    live.length > 0 ? 0 : volumeClaimTemplates.length,
  );
  const template = {
    metadata: withoutEmpty({ ...commonest.metadata, annotations }),
    spec: asLargeAsAll(
      commonest.spec,
      others.map((other) => other.template.spec),
    ),
  };
  const { name, namespace } = metadata;
  const statefulFields = kind === 'StatefulSet' && { serviceName: name, podManagementPolicy: 'Parallel' };
  return {
    object: {
      ...{ apiVersion: 'apps/v1', kind, metadata: { name, namespace } },
      spec: { ...(!isDaemon && { replicas }), ...statefulFields, selector, template },
    },
    losses: [
      ...new Set<Loss>([
        ...losses,
        ...(others.length > 0 ? ['variety' as const] : []),
        ...(volumeClaimTemplates.length > 0 ? ['volumes' as const] : []),
      ]),
    ],
  };
}

/** Copies a DaemonSet. One that was pinned to single nodes would now run on all, so it becomes as many pods as it has. */
function copyDaemonSet(workload: SourceWorkload, pods: SourcePod[], context: CopyContext): Copy {
  const { object, losses } = copyWorkload(workload, pods, context);
  if (!losses.includes('pin')) return { object, losses };
  return {
    groups: [{ template: fieldsOf(object?.spec).template as PodTemplate, count: Math.max(pods.length, 1) }],
    losses,
  };
}

/** Copies static pods, or those of an unknown DaemonSet, as a DaemonSet if every node has one, and else as pods. */
function asDaemonSet(podOwner: PodOwner, context: CopyContext): Copy {
  const { name, namespace, pods } = podOwner;
  if (new Set(pods.map(({ spec }) => spec.nodeName)).size < context.nodes.size) {
    const { groups, losses } = asPods(podOwner, context);
    return { groups, losses: [...new Set<Loss>([...losses, 'pin'])] };
  }
  const matchLabels = { 'fake-nodes/stands-for': name.slice(0, 63).replace(/\W+$/, '') };
  const everywhere = pods.map(({ metadata, ...pod }) => ({
    ...pod,
    metadata: { ...metadata, labels: { ...metadata.labels, ...matchLabels } },
  }));
  const template = { metadata: { labels: {} }, spec: { tolerations: [{ operator: 'Exists' }] } };
  const metadata = { name, namespace, labels: {}, ownerReferences: [] };
  return copyWorkload(
    { kind: 'DaemonSet', metadata, spec: { selector: { matchLabels }, template } },
    everywhere,
    context,
  );
}

interface PodShape {
  template: PodTemplate;
  count: number;
  losses: Loss[];
}

/** The shapes of these pods, the commonest first. */
function shapesOf(
  pods: { metadata: { labels: TextMap }; spec: PodSpec }[],
  isKept: (key: string) => boolean,
  context: CopyContext,
  /** The same pods on their nodes, if each is to keep its own needs. */
  bound?: SourcePod[],
): PodShape[] {
  const copies = pods.map((pod, index) => {
    const { spec, losses } = portableSpec(pod.spec, context.namingKeys);
    const annotations = bound && needsOf(bound.slice(index, index + 1), [pod], context);
    return {
      template: {
        metadata: withoutEmpty({ labels: filterEntries(pod.metadata.labels, isKept), annotations }),
        spec,
      },
      losses,
    };
  });
  return [...groupBy(copies, ({ template }) => JSON.stringify(template)).values()]
    .map((alike) => ({
      template: alike[0].template,
      count: alike.length,
      losses: [...new Set(alike.flatMap(({ losses }) => losses))],
    }))
    .sort((a, b) => b.count - a.count);
}

/** The annotation for what `models` need and a copy lacks. The volumes of `bound` pods are taken to be in the zones of their nodes. */
function needsOf(
  bound: SourcePod[],
  models: { spec: PodSpec }[],
  { nodes }: CopyContext,
  claimTemplates = 0,
): TextMap {
  const volumes = claimTemplates + models.reduce((most, { spec }) => Math.max(most, disksOf(spec)), 0);
  const zones =
    volumes > 0
      ? bound.flatMap(({ spec }) => nodes.get(spec.nodeName ?? '')?.metadata.labels?.[ZONE_LABEL] ?? [])
      : [];
  return recordNeeds({
    volumes,
    zones: mapValues(Object.fromEntries(groupBy(zones.sort(), String)), ({ length }) => length),
    claimsDevices: models.some(({ spec }) => spec.resourceClaims?.length),
  });
}

/** Where the scheduler put a pod is no part of what the pod asks for. */
function unbound(pod: SourcePod): SourcePod {
  return { ...pod, spec: { ...pod.spec, nodeName: undefined } };
}

/** The spec, with whatever any of the others requests beyond it added to its first container. */
function asLargeAsAll(spec: object, others: object[]): object {
  const requestsIn = (some: object): Amounts =>
    requestsOf({ spec: { containers: [], ...some } } as unknown as LivePod);
  const [main = {}, ...rest] = itemsOf(fieldsOf(spec).containers);
  const [own, ofMain, theirs] = [
    requestsIn(spec),
    requestsIn({ containers: [main] }),
    others.map(requestsIn),
  ];

  // Init containers may be what sets the pod's size, and then the lack of its running containers is larger.
  const running = requestsIn({
    ...spec,
    initContainers: itemsOf(fieldsOf(spec).initContainers).filter(({ restartPolicy }) => restartPolicy),
  });

  const requests: TextMap = {};
  for (const name of new Set(theirs.flatMap((amounts) => Object.keys(amounts)))) {
    const largest = theirs.reduce((most, amounts) => Math.max(most, amounts[name] ?? 0), 0);
    const lack = largest - (running[name] ?? 0);
    if (name !== 'gpu' && exceeds(largest, own[name] ?? 0))
      requests[name] = formatQuantity(
        (BigInt(Math.round(1000 * ((ofMain[name] ?? 0) + lack))) * UNIT) / 1000n,
        name === 'cpu' ? '' : 'Ki',
      );
  }
  if (Object.keys(requests).length === 0) return spec;
  const resources = withoutEmpty({ requests, limits: filterEntries(requests, needsEqualLimit) });
  return { ...spec, containers: [deepMerge(main, { resources }), ...rest] };
}
