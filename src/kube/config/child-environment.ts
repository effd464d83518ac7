import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { filterEntries } from '../../maps.js';
import { withTemporaryFolder } from '../../temporary.js';
import { Connection } from '../http/connection.js';
import { singleKubeconfig, kubeconfigFiles, loadTarget } from './kubeconfig.js';

/** Variables that would send a fake-nodes among the user's commands to some other cluster. */
const RIVALS = /^FAKE_NODES_(LOCAL|CLUSTER|KUBECONFIG|CONTEXT|AS|AS_GROUP)$/;

/** Runs `work` with an environment in which other programs reach this cluster, as this user. */
export async function withChildEnvironment<T>(
  { options }: Connection,
  work: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const env = filterEntries(process.env, (name) => !RIVALS.test(name));
  const { kubeconfig, context, as, asGroups } = options;
  const files = kubeconfigFiles(kubeconfig)
    .filter(existsSync)
    .map((file) => resolve(file));
  // KUBECONFIG can name only files. A chosen context or user needs a kubeconfig written for it.
  if (files.length > 0 && (context ?? as ?? asGroups) === undefined)
    return work({ ...env, KUBECONFIG: files.join(delimiter) });

  const target = await loadTarget({ ...options, namespace: undefined });
  const { context: name, cluster, user, server, namespace } = target;
  const own = singleKubeconfig(name, { server: server.origin, ...cluster }, user, namespace);
  return withTemporaryFolder(join(tmpdir(), 'fake-nodes-'), async (folder) => {
    const file = join(folder, 'kubeconfig');
    await writeFile(file, JSON.stringify(own), { mode: 0o600 });
    return work({ ...env, KUBECONFIG: file });
  });
}
