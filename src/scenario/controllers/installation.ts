import { readFile } from 'node:fs/promises';
import { keyOf } from '../../api/object.js';
import { CRDS, isBuiltIn, type Resource } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { inWorkdir } from '../../cluster/paths.js';
import { isInContainers } from '../../cluster/runtime/addresses.js';
import { simulatedClusterAt } from '../../cluster/state.js';
import { emptyFleet } from '../../config/fleet/spec.js';
import { ClusterError, InputError } from '../../errors.js';
import type { BuiltFleet } from '../../fleet/fleet.js';
import { PREREQUISITE_LABEL } from '../../fleet/labels.js';
import { manifestGroups } from '../../fleet/manifests/manifest-groups.js';
import type { Target } from '../../kube/config/kubeconfig.js';
import { discoverAll } from '../../kube/discovery.js';
import { unless } from '../../kube/http/api-error.js';
import { Connection } from '../../kube/http/connection.js';
import { listMetadata } from '../../kube/list.js';
import { get, patch } from '../../kube/operations.js';
import { listSome, type Warn } from '../../message.js';
import { createObjects, type CreateObjectsOptions } from '../../write/create.js';
import { deleteObjects, type DeleteObjectsOptions } from '../../write/delete.js';
import { requireSuccess } from '../../write/engine/tally.js';
import { definedResources } from '../../write/prerequisites.js';
import { garbageTest } from '../../write/removal/dependents.js';
import type { FleetGroups } from '../../write/temporary-fleets.js';
import type { Manifest } from '../../yaml/manifests.js';
import type { PlannedController } from './plan.js';
import {
  hasConversionWebhook,
  type WebhookServer,
  withConversionServer,
  withWebhookServer,
} from './webhooks.js';

/** What the controllers of a play need in the cluster. These are fleets of their own, since they come and go at other times than the play's. */
export interface Installation {
  objects: BuiltFleet;
  webhooks: BuiltFleet;
}

/** `caBundle` is the authority of a cluster that can reach this machine. Without it, the webhooks are left out. */
export function buildInstallation(
  fleet: string,
  controllers: PlannedController[],
  warn: Warn,
  caBundle?: string,
): Installation {
  const serverOf = ({ webhook }: PlannedController): WebhookServer | undefined =>
    webhook && caBundle !== undefined ? { port: webhook.port, caBundle } : undefined;
  const build = (suffix: string, manifestsOf: (controller: PlannedController) => Manifest[]): BuiltFleet => {
    const name = `${fleet.slice(0, 50)}-${suffix}`;
    // Several controllers may name the same manifest.
    const manifests = new Map(
      controllers
        .flatMap(manifestsOf)
        .map((each) => [`${each.place} ${JSON.stringify(each.fields.metadata)}`, each]),
    );
    const { groups, prerequisites } = manifestGroups(
      [...manifests.values()],
      { ...emptyFleet(), name },
      warn,
    );
    return { name, groups, givenPrerequisites: prerequisites, warnings: [] };
  };
  return {
    objects: build('install', (controller) =>
      controller.objects.map((each) => withConversionServer(each, serverOf(controller))),
    ),
    webhooks: build('webhooks', (controller) => {
      const server = serverOf(controller);
      return server ? controller.webhookConfigurations.map((each) => withWebhookServer(each, server)) : [];
    }),
  };
}

/** The installation for this cluster. It fails if a controller serves webhooks that the cluster could not reach. */
export async function installationFor(
  target: Target,
  fleet: string,
  controllers: PlannedController[],
): Promise<Installation> {
  const cluster = simulatedClusterAt(target);
  const server = controllers.find(({ webhook }) => webhook);
  if (server && (!cluster || isInContainers(cluster.settings)))
    throw new InputError(
      `${server.name} serves webhooks on this machine, which only a local cluster outside containers can reach. To leave them out, give it "webhook: false"`,
    );
  const caBundle = cluster && server && (await readFile(inWorkdir(cluster, 'pki', 'ca.crt'), 'base64'));
  return buildInstallation(fleet, controllers, () => undefined, caBundle);
}

/** The groups of these fleets by their names, without the fleets that have nothing to make. */
export function groupsOfFleets(...fleets: BuiltFleet[]): FleetGroups {
  const used = fleets.filter(
    ({ groups, givenPrerequisites }) => groups.length + givenPrerequisites.length > 0,
  );
  return new Map(used.map(({ name, groups }) => [name, groups]));
}

/** The webhooks come last, since nothing answers them yet. */
export async function install(
  connection: Connection,
  { objects, webhooks }: Installation,
  options: CreateObjectsOptions,
): Promise<void> {
  for (const fleet of [objects, webhooks])
    if (groupsOfFleets(fleet).size > 0) requireSuccess(await createObjects(connection, fleet, options));
}

/** Deletes the manifest's objects of its own kinds, which may have finalizers that only the controller removes. */
export async function deleteCustomResources(
  connection: Connection,
  { name, groups: all }: BuiltFleet,
  options: DeleteObjectsOptions,
): Promise<void> {
  const groups = all.filter(({ apiVersion }) => !isBuiltIn(apiVersion));
  if (groups.length > 0)
    requireSuccess(
      await deleteObjects(connection, name, { ...options, groups, kinds: groups.map(({ kind }) => kind) }),
    );
}

const FINALIZING_MS = 60_000;

/** Waits until the controllers have let go of their own objects that are to be deleted. Those would stay for ever once they have stopped. */
export async function untilFinalized(
  connection: Connection,
  { givenPrerequisites }: BuiltFleet,
): Promise<void> {
  const client = { connection };
  const defined = givenPrerequisites.flatMap((crd) => definedResources(crd).slice(0, 1));
  let held: string[] = [];
  let resources: Resource[] | undefined;
  const isClear = async (): Promise<boolean> => {
    const lists = await Promise.all(
      defined.map(async (resource) => ({
        resource,
        objects: await unless([403, 404], listMetadata(client, resource)),
      })),
    );
    const guarded = lists.flatMap(({ resource: { kind }, objects = [] }) =>
      objects.flatMap((metadata) => (metadata.finalizers?.length ? { kind, metadata } : [])),
    );
    if (guarded.length > 0) resources ??= (await discoverAll(client)).resources;
    const isGarbage = garbageTest(client, resources ?? []);
    held = [];
    for (const object of guarded)
      if (await isGarbage(object.metadata)) held.push(`${object.kind} ${keyOf(object.metadata)}`);
    return held.length === 0;
  };
  if (!(await pollUntil(isClear, { intervalMs: 250, timeoutMs: FINALIZING_MS })))
    throw new ClusterError(`after ${FINALIZING_MS / 1000} s, finalizers still hold ${listSome(held, 3)}`);
}

/** Takes the conversion webhooks out of the CRDs that were made for this fleet, since nothing answers them any more. */
export async function turnConversionsOff(
  connection: Connection,
  { name, givenPrerequisites }: BuiltFleet,
): Promise<void> {
  const body = { spec: { conversion: { strategy: 'None', webhook: null } } };
  for (const { metadata } of givenPrerequisites.filter((fields) => hasConversionWebhook({ fields }))) {
    const live = await get({ connection }, CRDS, metadata);
    if (live?.metadata.labels?.[PREREQUISITE_LABEL] === name)
      await patch({ connection }, CRDS, metadata, { type: 'merge', body });
  }
}
