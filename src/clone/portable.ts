import type { TextMap } from '../api/object.js';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../api/placement.js';
import { needsEqualLimit } from '../api/requests.js';
import { FLEET_LABEL, KWOK_KEY, MANAGED_BY } from '../fleet/labels.js';
import { filterEntries, groupBy, omit, withoutEmpty } from '../maps.js';
import type { ClonedContainer, NodeTerm, PodSpec, PodTerm } from './pod-schema.js';

/** What a clone cannot have of a pod. */
export const LOSSES = {
  volumes: 'their persistent volumes (their number and zones are kept, for fit)',
  pin: 'their pins to certain nodes',
  claims: 'their claims for devices',
  scheduler: 'their own scheduler, so that the default one places them',
  gates: 'their scheduling gates',
  variety:
    'the differences between their pods: each copy is like the most common pod, with the requests of the largest',
  elsewhere: 'everything, since they can run only on nodes that are left out',
  finished: 'everything, since they had finished. To size for them, clone while they run',
} as const;

export type Loss = keyof typeof LOSSES;

const IMAGE = 'registry.k8s.io/pause:3.10';

/**
 * A spec that asks the same of the clone's nodes, and what it had to give up for that. `namingKeys` are the labels
 * that name single nodes. The classes that it names will add its priority and overhead again.
 */
export function portableSpec(
  spec: PodSpec,
  namingKeys: ReadonlySet<string>,
): { spec: object; losses: Loss[] } {
  const { nodeSelector = {}, affinity = {}, hostNetwork = false } = spec;
  const unpinned = withoutPins(spec, namingKeys);
  const has: Partial<Record<Loss, unknown>> = {
    volumes: disksOf(spec),
    pin:
      spec.nodeName ||
      JSON.stringify([nodeSelector, nodeTermsOf(spec)]) !==
        JSON.stringify([unpinned.nodeSelector, nodeTermsOf(unpinned)]),
    claims: spec.resourceClaims?.length,
    scheduler: spec.schedulerName && spec.schedulerName !== 'default-scheduler',
    gates: spec.schedulingGates?.length,
  };
  const containers = (given: ClonedContainer[] | undefined, prefix: string): object[] | undefined =>
    given?.map((container, index) => portableContainer(container, `${prefix}-${index}`, hostNetwork));
  return {
    losses: (Object.keys(has) as Loss[]).filter((loss) => has[loss]),
    spec: withoutEmpty({
      priorityClassName: spec.priorityClassName,
      runtimeClassName: spec.runtimeClassName,
      nodeSelector: omit(unpinned.nodeSelector ?? {}, [FLEET_LABEL, MANAGED_BY]),
      affinity: withoutEmpty({
        nodeAffinity: unpinned.affinity?.nodeAffinity,
        podAffinity: unmerged(affinity.podAffinity),
        podAntiAffinity: unmerged(affinity.podAntiAffinity),
      }),
      topologySpreadConstraints: spec.topologySpreadConstraints?.map(unmergedTerm),
      tolerations: spec.tolerations?.filter(isOwn),
      resources: spec.resources && resourcesOf(spec.resources),
      initContainers: containers(spec.initContainers, 'init'),
      containers: containers(spec.containers, 'main'),
    }),
  };
}

export function disksOf({ volumes = [] }: PodSpec): number {
  return volumes.filter((volume) => Object.keys(volume).length > 0).length;
}

export function nodeTermsOf({ affinity }: PodSpec): NodeTerm[] {
  const { nodeAffinity } = affinity ?? {};
  return [
    ...(nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []),
    ...(nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution?.map(({ preference }) => preference) ??
      []),
  ];
}

function withoutPins({ nodeSelector = {}, affinity }: PodSpec, namingKeys: ReadonlySet<string>): PodSpec {
  const unpin = ({ matchExpressions = [] }: NodeTerm): NodeTerm | undefined => {
    const kept = matchExpressions.filter(({ key, values }) => !(namingKeys.has(key) && values?.length));
    return kept.length > 0 ? { matchExpressions: kept } : undefined;
  };
  const {
    requiredDuringSchedulingIgnoredDuringExecution: required,
    preferredDuringSchedulingIgnoredDuringExecution: preferred,
  } = affinity?.nodeAffinity ?? {};
  // Terms are alternatives, so one that is left with no demand allows every node.
  const terms = required?.nodeSelectorTerms.map(unpin);
  const nodeAffinity = withoutEmpty({
    requiredDuringSchedulingIgnoredDuringExecution: terms?.every((term) => term !== undefined)
      ? { nodeSelectorTerms: terms }
      : undefined,
    preferredDuringSchedulingIgnoredDuringExecution: preferred?.flatMap(({ weight, preference: given }) => {
      const preference = unpin(given);
      return preference ? { weight, preference } : [];
    }),
  });
  return {
    nodeSelector: filterEntries(nodeSelector, (key) => !namingKeys.has(key)),
    affinity: { nodeAffinity },
  };
}

type PodAffinity = NonNullable<PodSpec['affinity']>['podAffinity'];

function unmerged(affinity: PodAffinity = {}): PodAffinity {
  return withoutEmpty({
    requiredDuringSchedulingIgnoredDuringExecution:
      affinity.requiredDuringSchedulingIgnoredDuringExecution?.map(unmergedTerm),
    preferredDuringSchedulingIgnoredDuringExecution:
      affinity.preferredDuringSchedulingIgnoredDuringExecution?.map(({ weight, podAffinityTerm }) => ({
        weight,
        podAffinityTerm: unmergedTerm(podAffinityTerm),
      })),
  });
}

/** The API server has put the pod's own values of these keys into the selector, and will do so for the new pods. */
function unmergedTerm<T extends PodTerm>(term: T): T {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  const merged = [...matchLabelKeys, ...mismatchLabelKeys];
  const matchExpressions = labelSelector?.matchExpressions?.filter(({ key }) => !merged.includes(key));
  return labelSelector
    ? { ...term, labelSelector: withoutEmpty({ ...labelSelector, matchExpressions }) }
    : term;
}

/** Whether a toleration is the pod's own. The API server adds two to every pod, and a fleet adds one. */
function isOwn({ key = '', tolerationSeconds }: NonNullable<PodSpec['tolerations']>[number]): boolean {
  return (
    key !== KWOK_KEY && !([NOT_READY_TAINT, UNREACHABLE_TAINT].includes(key) && tolerationSeconds === 300)
  );
}

function portableContainer(
  { resources = {}, ports = [], restartPolicy }: ClonedContainer,
  name: string,
  isOnHost: boolean,
): object {
  const onHost = ports
    .map((port) => ({ ...port, hostPort: port.hostPort ?? (isOnHost ? port.containerPort : undefined) }))
    .filter(({ hostPort }) => hostPort);
  return withoutEmpty({
    name,
    image: IMAGE,
    // A restartPolicy is what makes an init container a sidecar.
    restartPolicy: name.startsWith('init') && restartPolicy === 'Always' ? restartPolicy : undefined,
    resources: resourcesOf(resources),
    // Ports that differed only in their address, which is not kept, are one.
    ports: [
      ...groupBy(onHost, ({ hostPort, protocol = 'TCP' }) => `${String(hostPort)} ${protocol}`).values(),
    ].map(([first]) => first),
  });
}

/** A limit stands for a request that is not given. It is kept only where the API server demands it. */
function resourcesOf({ requests, limits = {} }: { requests?: TextMap; limits?: TextMap }): object {
  const demanded = filterEntries(limits, needsEqualLimit);
  return withoutEmpty({ requests: { ...limits, ...requests }, limits: demanded });
}
