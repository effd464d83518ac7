import { type KubeObject, typeId } from '../api/object.js';
import { type FleetSpec, type GroupSpec, placeOf } from '../config/fleet/spec.js';
import { Problems, within } from '../errors.js';
import { groupBy } from '../maps.js';
import { type Message, warningOnce } from '../message.js';
import { type Manifest, readManifests } from '../yaml/manifests.js';
import { checkCopies, type Copies, copiesOf } from './copies.js';
import { type CheckedGroup, checkGroup, type Group, identityOf, namingRows } from './group.js';
import { MANIFEST_GROUP, manifestGroups } from './manifests/manifest-groups.js';
import { deviceClassesOf } from './node/devices.js';
import { checkNetworks } from './node/network.js';
import { nodeGroup } from './node/node-group.js';
import { objectGroup } from './object-group.js';
import { describeOverfill } from './overfill.js';
import { podGroup } from './pod-group.js';
import { listPrerequisites } from './prerequisites.js';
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

/** A fleet that was built from a config, whose groups a scenario can name. */
export interface ConfiguredFleet extends BuiltFleet {
  copies: Copies[];
}

export interface BuildOptions {
  shard?: Shard;
  /** Try only so many nodes of each group, so that a stream of millions starts at once. */
  nodeTrials?: number;
}

export async function buildFleet(
  spec: FleetSpec,
  { shard, nodeTrials = Infinity }: BuildOptions = {},
): Promise<ConfiguredFleet> {
  const problems = new Problems();
  checkGroupNames(spec, problems);
  checkNetworks(spec.nodes, problems);
  problems.throwIfAny();

  const warnings: Message[] = [];
  const warn = warningOnce((warning) => warnings.push(warning));
  const taken = new Set<string>();
  const groups: CheckedGroup[] = [];
  const copies: Copies[] = [];
  const givenPrerequisites: KubeObject[] = [];
  const add = (given: GroupSpec, checked: Copies): void => {
    for (const warning of [...(given.warnings ?? []), ...warningsAbout(given, checked.objectsAt(0))])
      warn(warning);
    checkRows(given, checked);
    for (const object of checked.prerequisites) givenPrerequisites.push(object);
    groups.push(...checked.kinds);
    if (checked.kinds.length > 0) copies.push(checked);
  };
  // Where nothing varies, the objects differ only in names and namespaces, which repeat with `period`.
  const addOfOneKind = (given: GroupSpec, group: Group, trials: number, period = 1): void =>
    add(given, copiesOf(checkGroup(namingRows(group, given), group.varies ? trials : period)));

  for (const nodes of spec.nodes)
    await problems.attempt(async () => addOfOneKind(nodes, await nodeGroup(nodes, spec, warn), nodeTrials));
  for (const objects of spec.objects)
    await problems.attempt(async () =>
      add(objects, checkCopies(await objectGroup(objects, spec, warn), taken)),
    );
  const manifests: Manifest[][] = [];
  for (const { file, place } of spec.manifests)
    manifests.push((await problems.attempt(() => within(place, readManifests(file)))) ?? []);
  const plain = await problems.attempt(() => manifestGroups(manifests.flat(), spec, warn, taken));
  groups.push(...(plain?.groups ?? []));
  givenPrerequisites.push(...(plain?.prerequisites ?? []));
  for (const pods of spec.pods)
    await problems.attempt(async () =>
      addOfOneKind(pods, await podGroup(pods, spec, warn), Infinity, pods.namespace?.length),
    );
  problems.throwIfAny();
  givenPrerequisites.push(
    ...deviceClassesOf(spec.nodes).filter((implied) => !taken.has(identityOf(implied))),
  );
  const overfill = describeOverfill(spec, groups);
  if (overfill) warn(overfill);
  return { name: spec.name, groups, copies, givenPrerequisites, shard, warnings };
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

/** Each kind of each group once, with the most objects that it has at one time as its count. A play or a benchmark lists a group at each of its sizes. */
export function atTheirLargest(groups: CheckedGroup[]): CheckedGroup[] {
  return [...groupBy(groups, (group) => `${group.name} ${typeId(group)}`).values()].map((sizes) => ({
    ...sizes[0],
    count: sizes.reduce((most, { count, mostAtOnce = count }) => Math.max(most, mostAtOnce), 0),
  }));
}

/** The most nodes that these groups of one fleet have at one time. */
export function mostNodesOf(groups: CheckedGroup[]): number {
  return sizeOf(atTheirLargest(groups.filter(({ kind }) => kind === 'Node')));
}
