import { API_VERSION } from '../config/fleet/schema.js';
import { InputError } from '../errors.js';
import { MANIFEST_GROUP } from '../fleet/manifests/manifest-groups.js';
import type { Connect } from '../kube/http/connection.js';
import { type Fields, withoutEmpty } from '../maps.js';
import { listSome, type Warn, message, option, plural } from '../message.js';
import { formatDocuments } from '../yaml/serialize.js';
import { withoutAccountIds } from './account-ids.js';
import { Dump } from './dump.js';
import { checkVacant, FILES, writeFolder } from './folder.js';
import { type SourceObjects, objectsOfCluster, objectsOfDump } from './inventory.js';
import { uniqueName } from './labels.js';
import { matchingNodes, nodesOfCluster, nodesOfDump, type SourceNode } from './node-source.js';
import { findPools } from './pools.js';
import { LOSSES } from './portable.js';
import { copyWorkloads, type Workloads } from './workloads.js';

export interface CloneFleetOptions {
  name?: string;
  /** Read this file or folder, as `kubectl get` or `kubectl cluster-info dump` writes it, in place of a cluster. */
  from?: string;
  /** Keep control-plane nodes too. */
  controlPlane?: boolean;
  /** Copy the workloads too, cut down to what a scheduler reads. It needs `out`. */
  workloads?: boolean;
  /** A folder to write `fleet.yaml` to, and the files that it names. */
  out?: string;
  signal?: AbortSignal;
  onWarning?: Warn;
}

/** The name and the `spec` of a fleet. Its paths are relative to `out`. */
export interface Clone {
  name: string;
  nodes: Fields[];
  pods?: (Fields & { template: string })[];
  manifests?: string[];
}

/** A fleet with the shape of a cluster's nodes, and if asked its workloads. It only reads the cluster. */
export async function cloneFleet(connect: Connect, options: CloneFleetOptions): Promise<Clone> {
  const { name = 'clone', out, controlPlane = false, onWarning = () => undefined } = options;
  if (options.workloads && out === undefined)
    throw new InputError(
      message`a clone with workloads is several files, and needs a folder: ${option('out', 'DIR')}`,
    );
  if (out !== undefined) checkVacant(out);
  const source = withoutAccountIds(await read(connect, { ...options, onWarning }));
  const chosen = matchingNodes(source.nodes, controlPlane, onWarning);
  const workloads = source.inventory && copyWorkloads(source.inventory, chosen);
  const cordoned = chosen.filter(({ spec }) => spec.unschedulable).length;
  if (workloads && cordoned > 0)
    onWarning(`left out the cordon of ${plural(cordoned, 'node')}, so the clone has more room`);
  const nodes = findPools(chosen, { selected: workloads?.nodeKeys, onWarning });

  const files = new Map<string, string>();
  const clone = { name, nodes, ...(workloads && addWorkloads(files, workloads, nodes)) };
  if (out !== undefined) await writeFolder(out, files.set(FILES.fleet, formatClone(clone)));
  for (const [loss, ids] of workloads?.losses ?? []) {
    const more = ids.length > NAMED ? `, which ${FILES.losses} names` : '';
    onWarning(`left out ${LOSSES[loss]}: ${listSome(ids, NAMED)}${more}`);
  }
  return clone;
}

/** How many workloads a warning names. */
const NAMED = 3;

export function formatClone({ name, ...spec }: Clone): string {
  return formatDocuments([{ apiVersion: API_VERSION, kind: 'Fleet', metadata: { name }, spec }]);
}

async function read(
  connect: Connect,
  { from, workloads, signal, onWarning }: CloneFleetOptions & { onWarning: Warn },
): Promise<{ nodes: SourceNode[]; inventory?: SourceObjects }> {
  if (from === undefined)
    return connect(async (connection) => ({
      nodes: await nodesOfCluster({ connection, signal }),
      inventory: workloads ? await objectsOfCluster({ connection, signal }, onWarning) : undefined,
    }));
  const dump = await Dump.open(from, onWarning);
  const inventory = workloads ? await objectsOfDump(dump) : undefined;
  if (inventory?.pods.length === 0) {
    const advice =
      'Save them with: kubectl get nodes,pods,deploy,sts,ds,rs,pdb,pc,runtimeclass,ns -A -o json';
    if (inventory.workloads.length === 0) throw new InputError(`the file holds no workloads. ${advice}`);
    onWarning(
      `the file holds no pods, so the clone lacks Jobs, and what webhooks and operators add. ${advice}`,
    );
  }
  return { nodes: nodesOfDump(dump), inventory };
}

/** Returns the fields of the fleet that name the files which it adds. */
function addWorkloads(
  files: Map<string, string>,
  { manifests, groups, losses }: Workloads,
  nodes: Fields[],
): Pick<Clone, 'pods' | 'manifests'> {
  const taken = new Set([MANIFEST_GROUP, ...nodes.map(({ name }) => String(name))]);
  const pods = groups.map(({ owner, namespace, count, template: pod }) => {
    const name = uniqueName(owner, taken);
    const template = `${FILES.templates}/${name}.yaml`;
    // A template is Handlebars, in which the text of a dump must not become an expression.
    files.set(
      template,
      formatDocuments([{ apiVersion: 'v1', kind: 'Pod', ...pod }]).replaceAll('{{', '\\{{'),
    );
    return { name, count, namespace, template };
  });
  if (manifests.length > 0) files.set(FILES.manifests, formatDocuments(manifests));
  const lines = [...losses].flatMap(([loss, ids]) => [
    `Left out ${LOSSES[loss]}:`,
    ...ids.map((id) => `  ${id}`),
    '',
  ]);
  if (lines.length > 0) files.set(FILES.losses, lines.join('\n'));
  return withoutEmpty({ manifests: manifests.length > 0 ? [FILES.manifests] : [], pods });
}
