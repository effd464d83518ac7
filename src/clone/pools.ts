import type { TextMap } from '../api/object.js';
import { quantityAsNumber } from '../api/quantity.js';
import { INSTANCE_TYPE_LABEL } from '../config/machines/presets.js';
import { InputError } from '../errors.js';
import { REGION_LABEL, ZONE_LABEL } from '../fleet/labels.js';
import { MANIFEST_GROUP } from '../fleet/manifests/manifest-groups.js';
import { regionOf } from '../fleet/node/node-group.js';
import { LIMITS, MiB } from '../limits.js';
import { type Fields, filterEntries, groupBy, omit, withoutEmpty } from '../maps.js';
import { formatCount, plural, type Warn } from '../message.js';
import { formatDocuments } from '../yaml/serialize.js';
import { definingLabels, lastingTaints, lostLabels, poolOf, portableLabels, uniqueName } from './labels.js';
import type { SourceNode } from './node-source.js';

export interface PoolOptions {
  /** For a clone with workloads: the labels that they select on. Nodes that differ in those are not alike. */
  selected?: ReadonlySet<string>;
  onWarning: Warn;
}

interface Member {
  node: SourceNode;
  labels: TextMap;
  zone?: string;
  /** The region, if it does not follow from the zone. */
  region?: string;
}

type Pool = [Member, ...Member[]];

/** Machines of one type report memory and disk that differ by some kilobytes. */
const APPROXIMATE = ['memory', 'ephemeral-storage'];
const TOLERANCE = 0.01;
/** A label with more values than this in one pool is a rack or a serial number, not a sort of node. */
const MAX_LABEL_VALUES = 8;

/** Node groups with the shape of these nodes, and none of their identity. */
export function findPools(nodes: SourceNode[], options: PoolOptions): Fields[] {
  const { selected = new Set() } = options;
  const members = nodes.map((node): Member => {
    const { [ZONE_LABEL]: zone, [REGION_LABEL]: region } = node.metadata.labels ?? {};
    return {
      node,
      zone,
      labels: portableLabels(node, selected),
      region: zone && region === regionOf(zone) ? undefined : region,
    };
  });
  const lost = new Set(members.flatMap(({ node, labels }) => lostLabels(node, labels)));
  if (lost.size > 0)
    options.onWarning(`left out labels that identify a machine or an account: ${[...lost].join(', ')}`);
  const pools = split(members, (member) => shapeOf(member, selected))
    .flatMap((pool) =>
      APPROXIMATE.reduce((parts, resource) => parts.flatMap((part) => splitBySize(part, resource)), [pool]),
    )
    .flatMap(splitByLabels)
    .flatMap((pool) => (options.selected ? splitByZone(pool) : [pool]))
    .sort((a, b) => b.length - a.length);
  if (pools.length > LIMITS.groups)
    throw tooVaried(
      members.length,
      `${formatCount(pools.length)} groups, more than the limit of ${formatCount(LIMITS.groups)}`,
    );

  const names = new Set(options.selected ? [MANIFEST_GROUP] : []);
  const groups = pools.map((pool) => describePool(pool, uniqueName(wantedName(pool[0]), names), options));
  // The fleet's name and kind take less than the margin.
  if (Buffer.byteLength(formatDocuments([{ spec: { nodes: groups } }])) > LIMITS.fileBytes - 256)
    throw tooVaried(members.length, `a config larger than the limit of ${LIMITS.fileBytes / MiB} MiB`);
  return groups;
}

function tooVaried(nodes: number, result: string): InputError {
  return new InputError(
    `these ${plural(nodes, 'node')} differ so much in size, pool or taints that they would make ${result}. Clone a part: kubectl get nodes -l SELECTOR -o json | fake-nodes clone --from -`,
  );
}

function shapeOf({ node, labels, zone, region }: Member, selected: ReadonlySet<string>): string {
  const { capacity, allocatable = capacity } = node.status;
  const exact = (amounts: TextMap): unknown =>
    Object.entries(omit(amounts, APPROXIMATE))
      .map(([name, text]) => [name, quantityAsNumber(text)])
      .sort();
  const defining = Object.entries({
    ...definingLabels(labels),
    ...filterEntries(labels, (key) => selected.has(key)),
  }).sort();
  return JSON.stringify([
    poolOf(node),
    defining,
    lastingTaints(node),
    exact(capacity),
    exact(allocatable),
    zone === undefined,
    region,
  ]);
}

function splitBySize(pool: Pool, resource: string): Pool[] {
  const size = ({ node }: Member): number => quantityAsNumber(node.status.capacity[resource] ?? '0');
  let smallest = -1;
  return split(
    pool.toSorted((a, b) => size(a) - size(b)),
    (member) => {
      if (size(member) > smallest * (1 + TOLERANCE)) smallest = size(member);
      return String(smallest);
    },
  );
}

/** Where no installer has named the pools, a label with a few values, such as a team's, is what tells them apart. */
function splitByLabels(pool: Pool): Pool[] {
  if (poolOf(pool[0].node) !== undefined) return [pool];
  const shapes = (members: Member[], key: string): number =>
    new Set(members.map(({ labels }) => labels[key])).size;
  const zones = split(pool, ({ zone = '' }) => zone);
  const followsZone = (key: string): boolean => zones.every((zone) => shapes(zone, key) === 1);
  const keys = varyingKeys(pool).filter(
    (key) => shapes(pool, key) <= Math.min(MAX_LABEL_VALUES, pool.length / 2) && !followsZone(key),
  );
  return split(pool, ({ labels }) => JSON.stringify(keys.map((key) => labels[key] ?? null)));
}

/** A group deals its nodes out evenly, and the first zones get the rest. Pods may need the nodes where they really are. */
function splitByZone(pool: Pool): Pool[] {
  const zones = split(pool, ({ zone = '' }) => zone).sort((a, b) => b.length - a.length);
  const isEven = (zones[0]?.length ?? 0) - (zones.at(-1)?.length ?? 0) <= 1;
  return isEven ? [pool] : zones;
}

/** The zones of a pool. With `isExact`, those with the most nodes come first. */
function zonesOf(pool: Pool, isExact: boolean): string[] {
  const zones = [...groupBy(pool.flatMap(({ zone }) => zone ?? []).sort(), String).values()];
  return (isExact ? zones.toSorted((a, b) => b.length - a.length) : zones).map(([zone]) => zone);
}

function describePool(pool: Pool, name: string, { selected, onWarning }: PoolOptions): Fields {
  const [{ node, labels, region }] = pool;
  const { capacity, allocatable = capacity } = node.status;
  const varying = varyingKeys(pool);
  if (varying.length > 0)
    onWarning(`group "${name}": left out labels that differ from node to node: ${varying.join(', ')}`);
  // If allocatable memory were not stated, the hugepages would be subtracted from it.
  const hasHugepages = Object.entries(capacity).some(
    ([resource, amount]) => resource.startsWith('hugepages-') && amount !== '0',
  );
  return withoutEmpty({
    name,
    count: pool.length,
    capacity,
    allocatable: filterEntries(
      allocatable,
      (resource, amount) =>
        resource in capacity && (amount !== capacity[resource] || (resource === 'memory' && hasHugepages)),
    ),
    zones: zonesOf(pool, selected !== undefined),
    region,
    labels: omit(labels, varying),
    taints: lastingTaints(node),
  });
}

function varyingKeys(pool: Pool): string[] {
  const keys = new Set(pool.flatMap(({ labels }) => Object.keys(labels)));
  return [...keys].filter((key) => pool.some(({ labels }) => labels[key] !== pool[0].labels[key])).sort();
}

function wantedName({ node, labels }: Member): string {
  const role = Object.keys(labels)
    .findLast((key) => key.startsWith('node-role.kubernetes.io/'))
    ?.split('/')[1];
  return poolOf(node) ?? labels[INSTANCE_TYPE_LABEL] ?? role ?? '';
}

function split(members: Member[], keyOf: (member: Member) => string): Pool[] {
  return [...groupBy(members, keyOf).values()];
}
