// Gives a controller what a pod would have: credentials, variables, a certificate, and a home that is not the user's.

import { randomUUID } from 'node:crypto';
import { mkdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TextMap } from '../../api/object.js';
import { objectPath, SERVICE_ACCOUNTS } from '../../api/resource.js';
import { MEASURED_GROUP, requestLogOf } from '../../cluster/components/audit.js';
import { inWorkdir } from '../../cluster/paths.js';
import { type ClusterState, simulatedClusterAt } from '../../cluster/state.js';
import { ClusterError, describeFileError } from '../../errors.js';
import { singleKubeconfig, type UserEntry } from '../../kube/config/kubeconfig.js';
import { fetchJson } from '../../kube/http/client.js';
import { Connection } from '../../kube/http/connection.js';
import { filterEntries } from '../../maps.js';
import { RequestLog } from '../../record/usage/request-log.js';
import { recordTemporary } from '../../temporary.js';
import type { PlannedController } from './plan.js';
import { CERTIFICATE_FILES } from './webhooks.js';

/** Files that hold credentials, and so go when the play ends. */
export class TemporaryFiles {
  readonly #removals: (() => Promise<void>)[] = [];

  async newFolder(): Promise<string> {
    const folder = join(tmpdir(), `fake-nodes-${randomUUID().slice(0, 8)}`);
    this.#removeLater(folder);
    await mkdir(folder, { mode: 0o700 });
    return folder;
  }

  /** Writes a new file. The folders that have to be made for it go too, unless they hold something else by then. */
  async write(file: string, text: string): Promise<void> {
    try {
      const topmost = await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      this.#removals.push(async () => {
        for (let folder = dirname(file); topmost && folder.startsWith(topmost); folder = dirname(folder))
          await rmdir(folder).catch(() => undefined);
      });
      await writeFile(file, text, { flag: 'wx', mode: 0o600 });
      this.#removeLater(file);
    } catch (error) {
      throw new ClusterError(`cannot write ${file}: ${describeFileError(error)}`, { cause: error });
    }
  }

  async remove(): Promise<void> {
    for (const removal of this.#removals.splice(0).reverse()) await removal();
  }

  #removeLater(path: string): void {
    const forget = recordTemporary({ path });
    this.#removals.push(() => rm(path, { recursive: true, force: true }).then(forget, () => undefined));
  }
}

export interface ControllerEnvironment {
  command: string[];
  env: NodeJS.ProcessEnv;
  /** The controller's requests, if the API server logs them. */
  requestLog?: RequestLog;
}

const TOKEN_SECONDS = 24 * 3600;

export async function prepareEnvironment(
  connection: Connection,
  controller: PlannedController,
  files: TemporaryFiles,
): Promise<ControllerEnvironment> {
  const { context, server, cluster: entry } = connection.target;
  const cluster = simulatedClusterAt(connection.target);
  const namespace = controller.pod?.namespace ?? connection.target.namespace;
  const group = `${MEASURED_GROUP}:${randomUUID()}`;
  const user = cluster
    ? await certificateFor(cluster, controller, namespace, group)
    : await tokenOrOwnUserFor(connection, controller, namespace);

  const home = await files.newFolder();
  const kubeconfig = join(home, '.kube', 'config');
  const text = JSON.stringify(
    singleKubeconfig(context, { server: server.origin, ...entry }, user, namespace),
  );
  await mkdir(dirname(kubeconfig));
  await writeFile(kubeconfig, text, { mode: 0o600 });
  if (controller.kubeconfigFile) await files.write(controller.kubeconfigFile, text);
  if (cluster && controller.webhook) {
    const { certDir = join(home, 'k8s-webhook-server', 'serving-certs') } = controller.webhook;
    const pair = await (await pki()).issueServerCertificate(inWorkdir(cluster, 'pki'));
    for (const [file, part] of Object.entries(CERTIFICATE_FILES))
      await files.write(join(certDir, file), pair[part]);
  }

  // With the user's home, or the variables of a pod that we run in, the program could find a real cluster or cloud account.
  const needsUsersHome = (user.exec ?? user['auth-provider']) !== undefined;
  const own = {
    ...(!needsUsersHome && { HOME: home }),
    TMPDIR: home,
    KUBECONFIG: kubeconfig,
    ...controller.env,
  };
  const inherited = filterEntries(process.env, (name) => !name.startsWith('KUBERNETES_SERVICE_'));
  const logFile = cluster && requestLogOf(cluster);
  return {
    command: controller.run.map((word) => expandVariables(word, own)),
    env: { ...inherited, ...own },
    requestLog: logFile ? new RequestLog(logFile, group) : undefined,
  };
}

/** Replaces `$(NAME)` as Kubernetes does in a container's arguments: an unknown name stays, and `$$(NAME)` is that text. */
export function expandVariables(word: string, variables: TextMap): string {
  return word.replace(/(\$?)\$\(([^()]+)\)/g, (whole, escape: string, name: string) =>
    escape ? whole.slice(1) : ((Object.hasOwn(variables, name) ? variables[name] : undefined) ?? whole),
  );
}

/** A certificate has the name and groups that the account's token would, and the groups that get its requests logged. */
async function certificateFor(
  cluster: ClusterState,
  { name, pod }: PlannedController,
  namespace: string,
  group: string,
): Promise<UserEntry> {
  const [user, ...groups] = pod
    ? [
        `system:serviceaccount:${namespace}:${pod.serviceAccount}`,
        'system:serviceaccounts',
        `system:serviceaccounts:${namespace}`,
      ]
    : [name, 'system:masters'];
  const { issueClientCertificate } = await pki();
  const { certificate, key } = await issueClientCertificate(inWorkdir(cluster, 'pki'), user, [
    ...groups,
    MEASURED_GROUP,
    group,
  ]);
  return { 'client-certificate-data': btoa(certificate), 'client-key-data': btoa(key) };
}

/** On any other cluster, a controller gets a token of its account, or else is the user. */
async function tokenOrOwnUserFor(
  connection: Connection,
  { pod }: PlannedController,
  namespace: string,
): Promise<UserEntry> {
  if (!pod) return connection.target.user;
  const path = `${objectPath(SERVICE_ACCOUNTS, { name: pod.serviceAccount, namespace })}/token`;
  const request = { method: 'POST', path, body: { spec: { expirationSeconds: TOKEN_SECONDS } } } as const;
  return {
    token: (await fetchJson<{ status: { token: string } }>({ connection }, request, 'status')).status.token,
  };
}

function pki(): Promise<typeof import('../../cluster/components/pki.js')> {
  return import('../../cluster/components/pki.js');
}
