import { isAbsolute, join } from 'node:path';
import pLimit from 'p-limit';
import { InputError, locate, Problems, within } from '../../errors.js';
import { deepMerge, type Fields, omit } from '../../maps.js';
import type { Message } from '../../message.js';
import type { SourceDocument } from '../../yaml/document.js';
import { filesAt } from '../../yaml/read.js';
import { readKubeletFile } from '../machines/kubelet-file.js';
import type { KubeletConfiguration } from '../machines/kubelet-schema.js';
import { readRows, type Rows } from './rows.js';
import {
  API_VERSION,
  type FleetDocument,
  type NodeGroupFields,
  type ObjectGroupFields,
  type PodGroupFields,
} from './schema.js';

export const DEFAULT_FLEET = 'fake';

interface Placed {
  /** Where each field was set, for messages. */
  places: Record<string, string>;
  /** What looked wrong while the group was put together. */
  warnings?: Message[];
  /** What the file that `rows` names holds. */
  table?: Rows;
}

type Resolved = Placed & { count: number };

export type NodeGroupSpec = Omit<NodeGroupFields, 'kubeletConfiguration' | 'kubeProxyConfiguration'> &
  Resolved & { kubeletConfiguration?: KubeletConfiguration; kubeProxyConfiguration?: Fields };
export type PodGroupSpec = PodGroupFields & Resolved;
export type ObjectGroupSpec = ObjectGroupFields & Resolved;
export type GroupSpec = NodeGroupSpec | PodGroupSpec | ObjectGroupSpec;

/** A fleet's config once all documents are merged and all files but templates and manifests are read. */
export interface FleetSpec {
  name: string;
  seed: number;
  nodes: NodeGroupSpec[];
  pods: PodGroupSpec[];
  objects: ObjectGroupSpec[];
  manifests: { file: string; place: string }[];
  /** Set by a play whose controllers make nodes. Its pods then select no nodes, and avoid only those of these fleets. */
  openPlacement?: { avoidedFleets: string[] };
}

export function emptyFleet(): FleetSpec {
  return { name: DEFAULT_FLEET, seed: 0, nodes: [], pods: [], objects: [], manifests: [] };
}

export function placeOf(group: GroupSpec, field: string): string {
  return group.places[field] ?? `group "${group.name}"`;
}

/** Lays a document over a fleet. Groups of the same name merge, maps key by key; lists are replaced. */
export async function mergeFleet(
  base: FleetSpec,
  fleet: FleetDocument,
  source: SourceDocument,
): Promise<FleetSpec> {
  const { seed = base.seed, nodes = [], pods = [], objects = [], manifests } = fleet.spec ?? {};
  const problems = new Problems();
  const names = new Set<string>();
  const resolve = async <T extends ObjectGroupFields>(
    list: string,
    group: T,
    index: number,
  ): Promise<T & Placed> => {
    const places: Placed['places'] = Object.fromEntries(
      Object.keys(group).map((key) => [key, source.place(['spec', list, index, key])]),
    );
    if (names.has(group.name)) problems.add(`${places.name}: another group is already named "${group.name}"`);
    names.add(group.name);
    const [template, rows] = [group.template, group.rows].map((path) => path && relativeTo(source, path));
    const table =
      rows === undefined
        ? undefined
        : await problems.attempt(() => within(places.rows ?? 'rows', readRows(rows)));
    return { ...group, places, template, rows, table, count: group.count ?? table?.records.length };
  };
  const resolveAll = <T extends ObjectGroupFields>(list: string, groups: T[]): Promise<(T & Placed)[]> =>
    pLimit(1).map(groups, (group, index) => resolve(list, group, index));

  const nodeGroups = [];
  for (const group of await resolveAll('nodes', nodes))
    nodeGroups.push(await problems.attempt(() => readSettings(group, source)));
  const merged = {
    name: fleet.metadata?.name ?? base.name,
    seed,
    nodes: mergeGroups(
      base.nodes,
      nodeGroups.filter((group) => group !== undefined),
    ),
    pods: mergeGroups(base.pods, await resolveAll('pods', pods)),
    objects: mergeGroups(base.objects, await resolveAll('objects', objects)),
    manifests: manifests ? await manifestFiles(manifests, source) : base.manifests,
  };
  problems.throwIfAny();
  return merged;
}

async function manifestFiles(paths: string[], source: SourceDocument): Promise<FleetSpec['manifests']> {
  const found = paths.map(async (path, index) => {
    const place = source.place(['spec', 'manifests', index]);
    return (await within(place, filesAt(relativeTo(source, path)))).map((file) => ({ file, place }));
  });
  return (await Promise.all(found)).flat();
}

/** The document that reads back as this fleet. */
export function toDocument({ name, seed, nodes, pods, objects, manifests }: FleetSpec): Fields {
  const print = (groups: GroupSpec[]): Fields[] | undefined =>
    groups.length > 0
      ? groups.map((group) => omit<unknown>({ ...group }, ['places', 'warnings', 'table']))
      : undefined;
  return {
    apiVersion: API_VERSION,
    kind: 'Fleet',
    metadata: { name },
    spec: {
      seed,
      nodes: print(nodes),
      pods: print(pods),
      objects: print(objects),
      manifests: manifests.length > 0 ? manifests.map(({ file }) => file) : undefined,
    },
  };
}

function mergeGroups<T extends GroupSpec>(earlier: T[], later: { name: string }[]): T[] {
  const groups = new Map(earlier.map((group) => [group.name, group]));
  for (const group of later) {
    groups.set(group.name, deepMerge(groups.get(group.name) ?? ({ name: group.name, count: 1 } as T), group));
  }
  return [...groups.values()];
}

/** Replaces the paths of kubelet and kube-proxy files by what the files hold. */
async function readSettings(
  group: NodeGroupFields & Placed,
  source: SourceDocument,
): Promise<Omit<NodeGroupSpec, 'count'>> {
  const read = async (
    field: 'kubeletConfiguration' | 'kubeProxyConfiguration',
  ): ReturnType<typeof readKubeletFile> => {
    const value = group[field];
    if (typeof value !== 'string') return { [field]: value };
    try {
      const file = await readKubeletFile(relativeTo(source, value));
      if (!file[field]) throw new InputError(`${value} holds no such settings`);
      return file;
    } catch (error) {
      throw locate(group.places[field] ?? field, error);
    }
  };
  const [kubelet, proxy] = [await read('kubeletConfiguration'), await read('kubeProxyConfiguration')];
  return {
    ...group,
    warnings: kubelet.warnings ?? proxy.warnings,
    labels: (kubelet.labels ?? group.labels) && { ...kubelet.labels, ...group.labels },
    kubeletConfiguration: kubelet.kubeletConfiguration,
    kubeProxyConfiguration: proxy.kubeProxyConfiguration ?? kubelet.kubeProxyConfiguration,
  };
}

export function relativeTo(source: SourceDocument, path: string): string {
  return isAbsolute(path) ? path : join(source.folder, path);
}

export function groupSpecsOf({ nodes, pods, objects }: FleetSpec): GroupSpec[] {
  return [...nodes, ...pods, ...objects];
}
