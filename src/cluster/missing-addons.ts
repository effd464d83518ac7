import type { V1StorageClass, V2HorizontalPodAutoscaler } from '@kubernetes/client-node';
import { keyOf, type LiveClaim, type LiveOf, type LiveService } from '../api/object.js';
import { AUTOSCALERS, CLAIMS, type Resource, SERVICES, STORAGE_CLASSES } from '../api/resource.js';
import { type Addon, PORTABLE_ADDONS } from '../config/addons.js';
import { ClusterError, unlessError } from '../errors.js';
import { PRODUCT, PROVISIONER } from '../fleet/labels.js';
import type { Client } from '../kube/http/client.js';
import { type HasMetadata, list, type Picker } from '../kube/list.js';
import { plural } from '../message.js';
import { settingsInEffect } from './settings.js';
import { simulatedClusterAt } from './state.js';

/** Objects that wait for an addon that is not enabled. */
export interface MissingAddon {
  /** What to give to `--with`. */
  with: Exclude<Addon, 'stages'>;
  kind: string;
  count: number;
  first: string;
}

/** Finds the objects that wait for an addon. This is only a hint, so kinds that cannot be listed are left out. */
export async function findMissingAddons(client: Client): Promise<MissingAddon[]> {
  const cluster = simulatedClusterAt(client.connection.target);
  const given = cluster && settingsInEffect(cluster).with;
  const find = async (
    addon: MissingAddon['with'],
    resource: Resource,
    waits: (object: never) => boolean,
  ): Promise<MissingAddon[]> => {
    if (cluster ? given?.includes(addon) : !PORTABLE_ADDONS.includes(addon)) return [];
    const pick = (object: HasMetadata): string | undefined =>
      waits(object as never) ? keyOf(object.metadata) : undefined;
    const keys = await listIfTold(client, resource, pick);
    return keys.slice(0, 1).map((first) => ({ with: addon, kind: resource.kind, count: keys.length, first }));
  };
  const manual = cluster && !given?.includes('storage') ? await manualClasses(client) : [];
  const wants = await Promise.all([
    find('storage', CLAIMS, ({ metadata, spec }: LiveClaim) => {
      const isOurs = Object.values(metadata.annotations ?? {}).includes(PROVISIONER);
      const mayBeServed = cluster
        ? !['', ...manual].some((name) => name === spec?.storageClassName)
        : isOurs || spec?.storageClassName === undefined;
      return mayBeServed && !spec?.volumeName;
    }),
    find(
      'metrics',
      AUTOSCALERS,
      ({ spec, status }: LiveOf<V2HorizontalPodAutoscaler>) =>
        (spec?.metrics?.some(({ type }) => type.endsWith('Resource')) ?? false) &&
        !status?.currentMetrics?.some(({ type }) => type),
    ),
    find(
      'load-balancer',
      SERVICES,
      ({ spec, status }: LiveService) =>
        spec?.type === 'LoadBalancer' && !status?.loadBalancer?.ingress?.length,
    ),
  ]);
  return wants.flat();
}

/** The classes whose volumes someone makes by hand. */
async function manualClasses(client: Client): Promise<string[]> {
  const pick = ({ metadata, provisioner }: LiveOf<V1StorageClass>): string | undefined =>
    provisioner === 'kubernetes.io/no-provisioner' ? metadata.name : undefined;
  return listIfTold(client, STORAGE_CLASSES, pick);
}

async function listIfTold(client: Client, resource: Resource, pick: Picker<string>): Promise<string[]> {
  return (
    (await unlessError(ClusterError, list({ ...client, isFinal: () => true }, resource, {}, pick))) ?? []
  );
}

export function describeMissingAddon({ with: addon, kind, count, first }: MissingAddon): string {
  const lack = { storage: 'a volume', metrics: 'metrics' }[addon as string] ?? 'an address';
  const subject =
    count === 1 ? `the ${kind} ${first} waits` : `${plural(count, kind)}, such as ${first}, wait`;
  const elsewhere =
    addon === 'storage' ? `. On another cluster give it to "run", and use the class "${PRODUCT}"` : '';
  return `${subject} for ${lack}. "fake-nodes cluster up --with ${addon}" provides that${elsewhere}`;
}
