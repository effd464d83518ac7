// Commands for the user to paste.
import { kubeconfigOf } from '../../cluster/paths.js';
import { type ClusterState, DEFAULT_CLUSTER } from '../../cluster/state.js';
import { namespacesOf } from '../../fleet/fleet.js';
import type { CheckedGroup } from '../../fleet/group.js';
import type { ConnectionValues } from '../connect.js';
import { shellWord } from './terminal.js';

/** A command line that is aimed at the cluster which these flags chose. */
export function commandLine(values: ConnectionValues, ...words: string[]): string {
  const { cluster, kubeconfig, context, as, namespace } = values;
  const flags = Object.entries({ cluster, kubeconfig, context, as, namespace }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, value],
  );
  const groups = values['as-group'].flatMap((group) => ['--as-group', group]);
  const local = values.local && cluster === undefined ? ['--local'] : [];
  return `${self()} ${[...words, ...local, ...flags, ...groups].map(shellWord).join(' ')}`;
}

/** How the user calls this program. From a checkout, "npm start" leaves no fake-nodes on PATH. */
export function self(): string {
  return process.env.npm_command ? 'npx fake-nodes' : 'fake-nodes';
}

/** How to look at a local cluster, and how to be rid of it. */
export function describeAccess(cluster: ClusterState): string {
  const kubectl = shellWord(cluster.kubectl ?? 'kubectl');
  const flag = cluster.name === DEFAULT_CLUSTER ? '' : ` --cluster ${cluster.name}`;
  return [
    `Look:    ${kubectl} --kubeconfig ${shellWord(kubeconfigOf(cluster))} get nodes`,
    ...(cluster.kind
      ? [
          `Images:  ${cluster.kind.engine === 'docker' ? '' : `KIND_EXPERIMENTAL_PROVIDER=${cluster.kind.engine} `}kind load docker-image --name ${cluster.kind.name} IMAGE`,
        ]
      : []),
    `Remove:  ${self()} cluster down${flag}`,
  ].join('\n');
}

/** The command that deletes a fleet. It would be refused with a namespace that not all of the fleet is in. */
export function removalCommand(
  values: ConnectionValues,
  fleet: string,
  groups: CheckedGroup[],
  ...flags: string[]
): string {
  const namespace = namespacesOf(groups, undefined).length > 0 ? undefined : values.namespace;
  return commandLine({ ...values, namespace }, 'delete', '--name', fleet, ...flags);
}
