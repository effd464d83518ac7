import type { KubeObject } from '../api/object.js';
import { type FleetSpec, type GroupSpec, placeOf } from '../config/fleet/spec.js';
import { Problems, within } from '../errors.js';
import { groupBy } from '../maps.js';
import { type Message, warningOnce } from '../message.js';
import { type Manifest, readManifests } from '../yaml/manifests.js';
import { identityOf, checkGroup, type CheckedGroup, type Group, namingRows } from './group.js';
import { MANIFEST_GROUP, manifestGroups } from './manifests/manifest-groups.js';
import { deviceClassesOf } from './node/devices.js';
import { checkNetworks } from './node/network.js';
import { nodeGroup } from './node/node-group.js';
import { objectGroup } from './object-group.js';
import { describeOverfill } from './overfill.js';
import { podGroup } from './pod-group.js';
import { isPrerequisite, listPrerequisites } from './prerequisites.js';
import { inShard, type Shard } from './shard.js';
import { checkRows, warningsAbout } from './warnings.js';

/** A checked fleet: a long, lazy sequence of objects that is the same on every run. */
export interface BuiltFleet {
  name: string;
  /** In the order in which to create them: nodes, other objects, manifests, pods. */
  groups: CheckedGroup[];
  /** The Namespaces, CRDs and default ServiceAccounts that templates give. */
  givenPrerequisites: KubeObject[];
  shard?: Shard;
  warnings: Message[];
}

export interface BuildOptions {
  shard?: Shard;
  /** Try only so many nodes of each group, so that a stream of millions starts at once. */
  nodeTrials?: number;
}

export async function buildFleet(
  spec: FleetSpec,
  { shard, nodeTrials = Infinity }: BuildOptions = {},
): Promise<BuiltFleet> {
  const problems = new Problems();
  checkGroupNames(spec, problems);
  checkNetworks(spec.nodes, problems);
  problems.throwIfAny();

  const warnings: Message[] = [];
  const warn = warningOnce((warning) => warnings.push(warning));
  const taken = new Set<string>();
  const groups: CheckedGroup[] = [];
  const givenPrerequisites: KubeObject[] = [];
  const add = async (
    given: GroupSpec,
    building: Promise<Group>,
    trials: number,
    period = 1,
  ): Promise<void> => {
    const built = namingRows(await building, given);
    // Where nothing varies, the objects differ only in names and namespaces, which repeat with `period`.
    const group = checkGroup(built, built.varies ? trials : period, taken);
    const first = group.objectAt(0);
    for (const warning of [...(given.warnings ?? []), ...warningsAbout(given, first)]) warn(warning);
    checkRows(given, group);
    if (isPrerequisite(first)) for (const object of members(group)) givenPrerequisites.push(object);
    else groups.push(group);
  };

  for (const nodes of spec.nodes)
    await problems.attempt(() => add(nodes, nodeGroup(nodes, spec, warn), nodeTrials));
  for (const objects of spec.objects)
    await problems.attempt(() => add(objects, objectGroup(objects, spec, warn), Infinity));
  const manifests: Manifest[][] = [];
  for (const { file, place } of spec.manifests)
    manifests.push((await problems.attempt(() => within(place, readManifests(file)))) ?? []);
  const plain = await problems.attempt(() => manifestGroups(manifests.flat(), spec, warn, taken));
  groups.push(...(plain?.groups ?? []));
  givenPrerequisites.push(...(plain?.prerequisites ?? []));
  for (const pods of spec.pods)
    await problems.attempt(() => add(pods, podGroup(pods, spec, warn), Infinity, pods.namespace?.length));
  problems.throwIfAny();
  givenPrerequisites.push(
    ...deviceClassesOf(spec.nodes).filter((implied) => !taken.has(identityOf(implied))),
  );
  const overfill = describeOverfill(spec, groups);
  if (overfill) warn(overfill);
  return { name: spec.name, groups, givenPrerequisites, shard, warnings };
}

/** Every object in order, prerequisites first. Pods and other objects that name no namespace get `namespace`. */
export function* fleetObjects(fleet: BuiltFleet, namespace?: string): Generator<KubeObject> {
  yield* prerequisitesOf(fleet, namespace);
  for (const group of fleet.groups) {
    for (const object of members(group, fleet.shard)) {
      if (namespace !== undefined && group.kind !== 'Node') object.metadata.namespace ??= namespace;
      yield object;
    }
  }
}

export function prerequisitesOf(
  { groups, givenPrerequisites }: BuiltFleet,
  defaultNamespace?: string,
): KubeObject[] {
  const namespaced = groups.filter(({ kind }) => kind !== 'Node');
  const pods = groups.filter(({ kind }) => kind === 'Pod');
  return listPrerequisites(
    givenPrerequisites,
    namespacesOf(namespaced, defaultNamespace),
    namespacesOf(pods, defaultNamespace),
  );
}

/** Each namespace that these groups use, once. Objects that name none are in `defaultNamespace`, if that is known. */
export function namespacesOf(groups: CheckedGroup[], defaultNamespace: string | undefined): string[] {
  const given = groups.flatMap(({ namespaces }) => [...namespaces]);
  return [...new Set(given.flatMap((namespace) => namespace ?? defaultNamespace ?? []))];
}

export function hasNodes({ groups }: Pick<BuiltFleet, 'groups'>): boolean {
  return groups.some(({ kind, count }) => kind === 'Node' && count > 0);
}

export function* members(group: Group, shard?: Shard): Generator<KubeObject> {
  for (const index of indexesOf(group, shard)) yield group.objectAt(index);
}

export function* indexesOf(group: Group, shard?: Shard): Generator<number> {
  for (let index = 0; index < group.count; index++) {
    if (!shard || inShard(group.nameAt(index), shard)) yield index;
  }
}

/** How many objects of these groups fall to the shard. */
export function sizeOf(groups: Group[], shard?: Shard): number {
  if (!shard) return groups.reduce((sum, { count }) => sum + count, 0);
  let size = 0;
  for (const group of groups) for (const _ of indexesOf(group, shard)) size++;
  return size;
}

function checkGroupNames({ nodes, objects, pods, manifests }: FleetSpec, problems: Problems): void {
  const names = new Set(manifests.length > 0 ? [MANIFEST_GROUP] : []);
  for (const group of [...nodes, ...objects, ...pods] as GroupSpec[]) {
    if (names.has(group.name))
      problems.add(`${placeOf(group, 'name')}: another group is already named "${group.name}"`);
    names.add(group.name);
  }
}

/** Each group once, with the most objects that it has at one time as its count. A play or a benchmark lists a group at each of its sizes. */
export function atTheirLargest(groups: CheckedGroup[]): CheckedGroup[] {
  return [...groupBy(groups, ({ name }) => name).values()].map((sizes) => ({
    ...sizes[0],
    count: sizes.reduce((most, { count, mostAtOnce = count }) => Math.max(most, mostAtOnce), 0),
  }));
}

/** The most nodes that these groups of one fleet have at one time. */
export function mostNodesOf(groups: CheckedGroup[]): number {
  return sizeOf(atTheirLargest(groups.filter(({ kind }) => kind === 'Node')));
}
