// Finds other people's selectors that match the fleet's pods, and the fleet's selectors that match other people's pods.
import { keyOf, type KubeObject, type Metadata, type TextMap } from '../../api/object.js';
import { selects } from '../../api/placement.js';
import { DEPLOYMENTS, DISRUPTION_BUDGETS, SERVICES, WORKLOADS } from '../../api/resource.js';
import { groupBy } from '../../maps.js';
import { type ForeignObject, ForeignObjects, podSelectorOf } from './foreign.js';
import { type Finding, nameOfObject, PlannedObjects, type PlannedPod } from './planned.js';

/** The controllers that take a pod with no owner for one of their own, and then delete one that is too many. */
const ADOPTING_KINDS = WORKLOADS.filter((resource) => resource !== DEPLOYMENTS);

export async function findTraffic(planned: PlannedObjects, foreign: ForeignObjects): Promise<Finding[]> {
  if (planned.namespaces.length === 0) return [];
  const services = await foreign.of(SERVICES);
  const isOfForeignService = ({ kind, metadata }: KubeObject): boolean => {
    const name = kind === 'Endpoints' ? metadata.name : metadata.labels?.['kubernetes.io/service-name'];
    return services.some((service) => keyOf(service.metadata) === keyOf({ ...metadata, name: name ?? '' }));
  };
  return [
    {
      problem: "these Services are not the fleet's, and would send traffic to its pods, which cannot answer",
      objects: selecting(services, planned.pods()),
    },
    {
      problem: 'these Services of the fleet would send traffic to pods that are not its own',
      objects: await selectingForeignPods(planned.ofKind('Service'), foreign),
    },
    {
      problem: "these would add endpoints to a Service that is not the fleet's",
      objects: planned.ofKind('EndpointSlice', 'Endpoints').filter(isOfForeignService).map(nameOfObject),
    },
  ];
}

export async function findAdoption(planned: PlannedObjects, foreign: ForeignObjects): Promise<Finding[]> {
  if (planned.namespaces.length === 0) return [];
  const sets = planned
    .ofKind('ReplicaSet')
    .map((source) => ({ source, labels: source.metadata.labels ?? {} }));
  function* barePods(): Generator<PlannedPod> {
    for (const pod of planned.pods()) if (pod.source.kind === 'Pod') yield pod;
  }
  return [
    {
      problem: "these are not the fleet's, and would count its pods as their own",
      objects: [
        ...(planned.has('Pod') ? selecting(await foreign.of(...ADOPTING_KINDS), barePods()) : []),
        ...selecting(await foreign.of(DISRUPTION_BUDGETS), planned.pods()),
        ...(sets.length > 0 ? selecting(await foreign.of(DEPLOYMENTS), sets) : []),
      ],
    },
    {
      problem: 'these controllers of the fleet would take over pods that are not its own',
      objects: await selectingForeignPods(
        planned.ofKind(...ADOPTING_KINDS.map(({ kind }) => kind)),
        foreign,
        ({ kind, ownerKind }) => kind === 'Pod' && !ownerKind,
      ),
    },
  ];
}

/** The names of those of the fleet's objects that select pods which others have or would make, on a shared cluster. */
export async function selectingForeignPods(
  objects: KubeObject[],
  foreign: ForeignObjects,
  counts: (pod: ForeignObject) => boolean = () => true,
): Promise<string[]> {
  if (objects.length === 0 || !(await foreign.isShared())) return [];
  const pods = (await foreign.podsAndWorkloads()).filter(counts);
  return selecting(
    objects.map((object) => ({ ...object, selector: podSelectorOf(object) })),
    pods.map((pod) => ({ source: pod, labels: pod.podLabels ?? {} })),
  );
}

type Selecting = Pick<ForeignObject, 'kind' | 'metadata' | 'selector'>;

function selecting(
  objects: Selecting[],
  pods: Iterable<{ source: { metadata: Metadata }; labels: TextMap }>,
): string[] {
  const byNamespace = groupBy(
    objects.filter(({ selector }) => selector),
    ({ metadata }) => metadata.namespace ?? '',
  );
  const found = new Set<Selecting>();
  if (byNamespace.size > 0)
    for (const { source, labels } of pods)
      for (const object of byNamespace.get(source.metadata.namespace ?? '') ?? [])
        if (selects(object.selector ?? {}, labels)) found.add(object);
  return [...found].map(nameOfObject);
}
