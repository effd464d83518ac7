import type { FleetSpec, GroupSpec, NodeGroupSpec } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import { type Copies, kindOfCopies } from '../fleet/copies.js';
import { buildFleet, type ConfiguredFleet } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { entryOf, type Fields } from '../maps.js';
import { suggestAmong, type Warn } from '../message.js';
import type { ExistingChoice } from './existing-fleets.js';

type List = 'nodes' | 'pods' | 'objects';

/** What the steps so far will have done to a node. */
export interface NodeMarks {
  isFailed?: boolean;
  isDrained?: boolean;
  isGone?: boolean;
}

/** One copy of a group, as the steps so far will have left it. */
export interface PlannedObject extends NodeMarks {
  fleet: string;
  group: Copies;
  index: number;
  /** Whether a step adds it, so that it does not come with its fleet. */
  isAdded?: boolean;
  /** Its values, if an `update` has changed them. */
  values?: Fields;
}

/** One group, as the steps so far will have left it. */
class PlannedGroup {
  readonly fleet: FleetSpec;
  readonly list: List;
  spec: GroupSpec;
  /** Whether a step may have stopped short of the size that was planned. */
  isSizeUnknown = false;
  /** The number of rounds of `update` so far. */
  revision = 0;
  readonly #first: Copies;
  #members: PlannedObject[] | undefined;
  /** The index of the next node. A name is never reused, or the pods that were left on the old node would come back to life. */
  #nextNode: number;

  constructor(fleet: FleetSpec, list: List, spec: GroupSpec, group: Copies) {
    [this.fleet, this.list, this.spec, this.#first, this.#nextNode] = [fleet, list, spec, group, group.count];
  }

  /** What one of its copies is called. */
  get kind(): string {
    return kindOfCopies(this.#first);
  }

  get members(): PlannedObject[] {
    if (this.isSizeUnknown)
      throw new InputError(
        `the size of the group "${this.spec.name}" is not known here, since an earlier step grows it with "until"`,
      );
    const group = this.#first;
    return (this.#members ??= Array.from({ length: group.count }, (_, index) => ({
      fleet: this.fleet.name,
      group,
      index,
    })));
  }

  remove(gone: PlannedObject[]): void {
    const removed = new Set(gone);
    this.#members = this.members.filter((member) => !removed.has(member));
  }

  grow(by: number, warn: Warn): Promise<PlannedObject[]> {
    const first = this.list === 'nodes' ? this.#nextNode : this.members.length;
    return this.#add(
      Array.from({ length: by }, (_, n) => first + n),
      warn,
    );
  }

  /** Replaces each of these nodes by a new one with the same zone and row. */
  replace(old: PlannedObject[]): Promise<PlannedObject[]> {
    const { zones, table } = this.spec as NodeGroupSpec;
    const period = (zones?.length ?? 1) * (table?.records.length ?? 1);
    const base = Math.ceil(this.#nextNode / period) * period;
    const taken = new Map<number, number>();
    const indexes = old.map(({ index }) => {
      const turn = taken.get(index % period) ?? 0;
      taken.set(index % period, turn + 1);
      return base + (index % period) + turn * period;
    });
    this.remove(old);
    return this.#add(indexes);
  }

  async #add(indexes: number[], warn?: Warn): Promise<PlannedObject[]> {
    const count = indexes.reduce((most, index) => Math.max(most, index + 1), 0);
    const built = await buildAlone(this.fleet, this.list, { ...this.spec, count }, warn);
    const mostAtOnce = this.list === 'nodes' ? this.members.length + indexes.length : undefined;
    const group = { ...built, kinds: built.kinds.map((kind) => ({ ...kind, mostAtOnce })) };
    const added = indexes.map((index) => ({ fleet: this.fleet.name, group, index, isAdded: true }));
    this.#members = [...this.members, ...added];
    this.#nextNode = Math.max(this.#nextNode, count);
    return added;
  }
}

/** All that a play owns at some step, worked out with no cluster. So every choice is made and checked before the first write. */
export class PlannedState {
  /** Every fleet that the play makes, with the groups that it has at any time. */
  readonly made = new Map<string, CheckedGroup[]>();
  /** The choices among the nodes of fleets that exist already, in the order of their steps. Only the cluster can answer those. */
  readonly ofExistingFleets: ExistingChoice[] = [];
  /** The number of copies that `update` steps change. */
  updates = 0;
  #plannedGroups: PlannedGroup[] = [];

  get nodeGroups(): PlannedGroup[] {
    return this.#plannedGroups.filter(({ list }) => list === 'nodes');
  }

  adopt(spec: FleetSpec, { groups, copies }: ConfiguredFleet): void {
    this.note(spec.name, groups);
    const plannedGroups = (['nodes', 'pods', 'objects'] as const).flatMap((list) =>
      spec[list].flatMap((given: GroupSpec) => {
        const group = copies.find(({ name }) => name === given.name);
        return group ? new PlannedGroup(spec, list, given, group) : [];
      }),
    );
    const isReplaced = (old: PlannedGroup): boolean =>
      old.fleet.name === spec.name &&
      plannedGroups.some((plannedGroup) => plannedGroup.spec.name === old.spec.name);
    this.#plannedGroups = [
      ...this.#plannedGroups.filter((plannedGroup) => !isReplaced(plannedGroup)),
      ...plannedGroups,
    ];
  }

  note(fleet: string, groups: CheckedGroup[]): void {
    entryOf(this.made, fleet, () => []).push(...groups);
  }

  drop(fleet: string): void {
    this.#plannedGroups = this.#plannedGroups.filter((plannedGroup) => plannedGroup.fleet.name !== fleet);
  }

  find(name: string, among = this.#plannedGroups): PlannedGroup {
    const [plannedGroup, rival] = among.filter(({ spec }) => spec.name === name);
    if (plannedGroup && rival)
      throw new InputError(
        `the fleets "${plannedGroup.fleet.name}" and "${rival.fleet.name}" both have a group "${name}". Rename one`,
      );
    if (plannedGroup) return plannedGroup;
    const names = among.map(({ spec }) => spec.name);
    const noun = among === this.#plannedGroups ? 'group' : 'node group';
    throw new InputError(`no ${noun} is named "${name}".${suggestAmong(name, names)}`);
  }
}

export function plannedName({ group, index }: PlannedObject): string {
  return group.nameAt(index);
}

/** Builds and tries one group of a fleet, which need not be in its config. */
export async function buildAlone(
  fleet: FleetSpec,
  list: List,
  spec: GroupSpec,
  warn?: Warn,
): Promise<Copies> {
  const { copies, warnings } = await buildFleet(
    { ...fleet, pods: [], objects: [], manifests: [], [list]: [spec] },
    { nodeTrials: list === 'nodes' ? Infinity : 1 },
  );
  for (const warning of warnings) warn?.(warning);
  const group = copies.find(({ name }) => name === spec.name);
  if (group) return group;
  throw new InputError(
    'namespaces, CRDs and default accounts are made once, and stay. Give them in the fleet',
  );
}
