import type { TextMap } from '../api/object.js';
import { LEASE_NAMESPACE } from '../api/resource.js';
import { type FleetSpec, type GroupSpec, toDocument } from '../config/fleet/spec.js';
import { type KubeletSettings, kubeletDocuments, kubeletArgs } from '../config/kubelet-settings.js';
import { InputError } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import { LIMITS, MiB } from '../limits.js';
import type { Fields } from '../maps.js';
import { packageFile } from '../package-files.js';
import { compileTemplate } from '../template/template.js';
import { readText } from '../yaml/read.js';
import { serialize } from '../yaml/serialize.js';
import { type Deployable, permissionsFor } from './permissions.js';
import type { PolicyRule } from './rule.js';

export const DEPLOYABLE = ['create', 'bench', 'run'] as const satisfies Deployable[];

export interface Deployment {
  command: Deployable;
  /** The fleet's name, where there is one. */
  name?: string;
  /** Absent for `run`. */
  fleet?: { spec: FleetSpec; built: BuiltFleet };
  /** The kubelet's settings. For `run`, their fleet says whether the nodes have devices. */
  config: KubeletSettings & { fleet?: FleetSpec };
  namespace: string;
  image: string;
  shards: number;
  /** More arguments for the command. */
  args: string[];
}

const MOUNT = '/etc/fake-nodes';

/** The manifests that run a command in shards inside a cluster. */
export async function deploymentManifests(deployment: Deployment): Promise<Fields[]> {
  const { command, fleet, config, namespace, image, shards } = deployment;
  const name = ['fake-nodes', command, deployment.name ?? []].flat().join('-');
  // A StatefulSet's pods carry its name and a hash in one label.
  if (name.length > 52)
    throw new InputError(`the name "${name}" is longer than 52 characters. Give the fleet a shorter name`);
  const { cluster, leases } = permissionsFor(command, fleet?.built, config);

  const metadata = { name, namespace };
  const grant = (
    kind: 'ClusterRole' | 'Role',
    rules: PolicyRule[],
    scope: { namespace?: string },
  ): Fields[] => {
    const common = { apiVersion: 'rbac.authorization.k8s.io/v1' };
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name };
    return [
      { ...common, kind, metadata: { name, ...scope }, rules },
      {
        ...common,
        kind: `${kind}Binding`,
        metadata: { name, ...scope },
        roleRef,
        subjects: [{ kind: 'ServiceAccount', ...metadata }],
      },
    ];
  };
  const own =
    command === 'run'
      ? [...(deployment.name === undefined ? [] : [`--name=${deployment.name}`]), ...kubeletArgs(config)]
      : ['--yes', '--output=json'];
  const args = [
    command,
    `--config=${MOUNT}/config.yaml`,
    `--shard=$(SHARD)/${shards}`,
    ...own,
    ...deployment.args,
  ];
  const files = await configFiles(deployment);
  // Far more people may read a ConfigMap than the Secrets that these files describe.
  const hasSecrets = fleet?.built.groups.some(({ kind }) => kind.endsWith('Secret')) ?? false;
  const file = packageFile('templates', 'shards.yaml.hbs');
  const workload = compileTemplate(await readText(file), file)(
    {
      name,
      namespace,
      image,
      shards,
      args,
      mount: MOUNT,
      hasSecrets,
      forever: command === 'run',
      once: command === 'bench',
    },
    '',
  );

  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...grant('ClusterRole', cluster, {}),
    ...(leases.length > 0 ? grant('Role', leases, { namespace: LEASE_NAMESPACE }) : []),
    hasSecrets
      ? { apiVersion: 'v1', kind: 'Secret', metadata, stringData: files }
      : { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: files },
    workload,
  ];
}

/** The config that is in effect, with the files that it names beside it. */
async function configFiles({ fleet, config }: Deployment): Promise<TextMap> {
  const files: TextMap = {};
  const pack = async (path: string, name: string): Promise<string> => {
    files[name] = await readText(path, LIMITS.dataFileBytes);
    return name;
  };
  const carry = <T extends GroupSpec>(groups: T[]): Promise<T[]> =>
    Promise.all(
      groups.map(async (group) => ({
        ...group,
        template: group.template && (await pack(group.template, `${group.name}.yaml.hbs`)),
        rows: group.rows && (await pack(group.rows, `${group.name}.csv`)),
      })),
    );
  const spec = fleet?.spec;
  const documents = spec
    ? [
        toDocument({
          ...spec,
          nodes: await carry(spec.nodes),
          pods: await carry(spec.pods),
          objects: await carry(spec.objects),
          manifests: await Promise.all(
            spec.manifests.map(async ({ file, place }, index) => ({
              place,
              file: await pack(file, `manifests.${index}.yaml`),
            })),
          ),
        }),
      ]
    : kubeletDocuments(config);
  const all = {
    'config.yaml': [...serialize(documents, 'yaml')].join(''),
    ...Object.fromEntries(Object.entries(files).sort()),
  };
  if (Buffer.byteLength(Object.values(all).join('')) > MiB)
    throw new InputError('the config and its files are larger than the 1 MiB that a ConfigMap holds');
  return all;
}
