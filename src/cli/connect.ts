import type { FetchOptions } from '../cluster/binaries/binaries.js';
import { kubeconfigOf } from '../cluster/paths.js';
import { withScheduler } from '../cluster/scheduler/config.js';
import {
  type ClusterSettings,
  type ClusterState,
  DEFAULT_CLUSTER,
  readState,
  requireState,
} from '../cluster/state.js';
import { emptyConfig } from '../config/load.js';
import type { PlaySideEffect } from '../config/side-effects.js';
import { InputError } from '../errors.js';
import { serverName } from '../kube/config/kubeconfig.js';
import { type Connect, type ConnectionOptions, connectTo } from '../kube/http/connection.js';
import type { Consent } from '../write/checks/checks.js';
import type { Values } from './command.js';
import type { connectionFlags } from './flags/shared.js';
import type { Terminal } from './output/terminal.js';

export type ConnectionValues = Values<typeof connectionFlags> & { namespace?: string };

export function wantsLocal({ local, cluster }: ConnectionValues): boolean {
  return local === true || cluster !== undefined;
}

/** Whether the command will create a local cluster. Only then are kwok's default files read, or they would undo later settings. */
export function makesLocal(values: ConnectionValues): boolean {
  return wantsLocal(values) && readState(values.cluster ?? DEFAULT_CLUSTER) === undefined;
}

/** Connects to the cluster that the flags choose, and names it. A local one is started with `settings`, or without those must exist. */
export function connector(values: ConnectionValues, terminal: Terminal, settings?: ClusterSettings): Connect {
  return async (work) => {
    const cluster = wantsLocal(values) ? await startLocal(values, terminal, settings) : undefined;
    const connect = connectTo({
      ...connectionOptions(values, terminal),
      ...(cluster && { kubeconfig: kubeconfigOf(cluster) }),
    });
    const announced: Connect = (use) =>
      connect((connection) => {
        const { target } = connection;
        terminal.say(
          `Using context "${target.context}" at ${serverName(target)}${target.user.as ? ` as ${target.user.as}` : ''}`,
        );
        return use(connection);
      });
    return withScheduler(announced, cluster ? undefined : settings?.scheduler)(work);
  };
}

export function connectionOptions(values: ConnectionValues, terminal: Terminal): ConnectionOptions {
  return {
    kubeconfig: values.kubeconfig,
    context: values.context,
    namespace: values.namespace,
    as: values.as,
    asGroups: values['as-group'].length > 0 ? values['as-group'] : undefined,
    requestTimeoutMs: values['request-timeout'],
    log: values.verbose ? terminal.say : undefined,
  };
}

/** Shows the start of a local cluster on the terminal, and lets Ctrl-C end it. */
export function startOptions(terminal: Terminal): FetchOptions {
  return { ...terminal.hooks, onProgress: terminal.say };
}

async function startLocal(
  values: ConnectionValues,
  terminal: Terminal,
  settings: ClusterSettings | undefined,
): Promise<ClusterState> {
  if (values.kubeconfig !== undefined || values.context !== undefined)
    throw new InputError(
      '--local and --cluster choose the local cluster, so they cannot be combined with --kubeconfig or --context',
    );
  const name = values.cluster ?? DEFAULT_CLUSTER;
  if (!settings) requireState(name);
  const { clusterUp } = await import('../cluster/cluster.js');
  return clusterUp(name, settings ?? emptyConfig(), startOptions(terminal));
}

/** What --yes and --allow agree to. Without --yes, the user at the terminal is asked. */
export function consentFrom(
  { yes, allow }: { yes?: boolean; allow: PlaySideEffect[][] },
  terminal: Terminal,
): Consent {
  return { allow: allow.flat(), confirm: (question) => yes ?? terminal.confirm(question) };
}
