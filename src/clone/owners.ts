import { keyOf } from '../api/object.js';
import { workloadId } from '../api/resource.js';
import { groupBy } from '../maps.js';
import type { SourceObjects, SourcePod, SourceWorkload } from './inventory.js';

/** An owner, with its pods. */
export interface PodOwner {
  /** `Pod` for a bare pod, and `Node` for the static pods of one name. */
  kind: string;
  name: string;
  namespace: string;
  /** The owner itself, if it is of a kind that a clone can have. */
  workload?: SourceWorkload;
  pods: SourcePod[];
}

/** Every workload with the pods that it has now, and all other pods by their owners. */
export function podOwnersOf({ workloads, pods }: SourceObjects): PodOwner[] {
  const known = new Map(
    workloads
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map((workload) => [idOf({ kind: workload.kind, ...workload.metadata }), workload]),
  );
  const topOf = (owner: Owner): Owner => {
    const above = controllerOf(known.get(idOf(owner))?.metadata);
    return above?.kind === 'Deployment' && known.has(idOf(above)) ? above : owner;
  };
  const ownerOf = ({ metadata, spec }: SourcePod): Owner => {
    const { name, namespace, labels } = metadata;
    const owner = controllerOf(metadata) ?? { kind: 'Pod', name, namespace };
    if (owner.kind === 'Node') return { ...owner, name: withoutSuffix(name, spec.nodeName) };
    // A dump may have Deployments and not their ReplicaSets, whose names tell enough.
    const guess = {
      kind: 'Deployment',
      namespace,
      name: withoutSuffix(owner.name, labels['pod-template-hash']),
    };
    return owner.kind === 'ReplicaSet' && guess.name !== owner.name && known.has(idOf(guess))
      ? guess
      : topOf(owner);
  };

  const byOwner = groupBy(pods.filter(isAlive), (pod) => idOf(ownerOf(pod)));
  const owned = [...known].flatMap(([id, workload]) => {
    const { name, namespace } = workload.metadata;
    const self = { kind: workload.kind, name, namespace };
    return topOf(self) === self ? { ...self, workload, pods: byOwner.get(id) ?? [] } : [];
  });
  const others = [...byOwner].flatMap(([id, alike]) =>
    known.has(id) ? [] : { ...ownerOf(alike[0]), pods: alike },
  );
  return [...owned, ...others];
}

/** The Jobs of which only finished pods are left. */
export function finishedJobsOf({ pods }: SourceObjects): string[] {
  const byJob = groupBy(pods, ({ metadata }) => {
    const owner = controllerOf(metadata);
    return owner?.kind === 'Job' ? idOf(owner) : '';
  });
  return [...byJob].flatMap(([id, own]) => (id === '' || own.some(isAlive) ? [] : id));
}

type Owner = Pick<PodOwner, 'kind' | 'name' | 'namespace'>;

export function idOf(owner: Owner): string {
  return workloadId(owner.kind === 'Node' ? 'static Pod' : owner.kind, keyOf(owner));
}

function controllerOf(metadata: SourcePod['metadata'] | undefined): Owner | undefined {
  const owner = metadata?.ownerReferences.find(({ controller }) => controller);
  return metadata && owner && { kind: owner.kind, name: owner.name, namespace: metadata.namespace };
}

function isAlive({ metadata, status }: SourcePod): boolean {
  return !metadata.deletionTimestamp && status.phase !== 'Succeeded' && status.phase !== 'Failed';
}

function withoutSuffix(name: string, suffix: string | undefined): string {
  return suffix && name.endsWith(`-${suffix}`) ? name.slice(0, -suffix.length - 1) : name;
}
