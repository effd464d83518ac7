import { ClusterError, InputError } from '../../errors.js';
import { MiB } from '../../limits.js';
import { message, option } from '../../message.js';
import { checkOutput } from '../../output-file.js';
import type { FetchOptions } from '../binaries/binaries.js';
import { extraArgsOf } from '../components/components.js';
import type { Etcd } from '../etcd/client.js';
import type { KeyValue } from '../etcd/protocol.js';
import { foreignStorageFlag, keyPrefixOf, NODES_FOLDER } from '../etcd/storage.js';
import { describeSize, LARGE_CLUSTER_NODES } from '../size.js';
import { type ClusterSettings, type ClusterState, isKind, readState } from '../state.js';
import { checkKubeVersion, isEarlierMinor } from '../versions.js';
import { readData, replaceData } from './data.js';
import { readSnapshot, SAVED_CLUSTER, type SavedSettings, writeSnapshot } from './file.js';

/** The key that is not saved. It lists the authorities that this cluster trusts, and another cluster would add them to its own. */
const OWN_TRUST = 'configmaps/kube-system/extension-apiserver-authentication';

/** Writes all objects of a local cluster, as of one moment, to a file. Returns their number. */
export async function saveCluster(name: string, file: string, options: FetchOptions = {}): Promise<number> {
  checkReachable(name);
  await checkOutput(file, SAVED_CLUSTER);
  return readData(name, options, (etcd, { settings }) => {
    checkStorage(settings);
    if (extraArgsOf(settings, 'kube-apiserver').some(({ key }) => key === 'encryption-provider-config'))
      options.onWarning?.(
        'objects that this cluster encrypts stay encrypted in the file, and only a cluster with the same keys can read it',
      );
    const prefix = keyPrefixOf(settings);
    async function* entries(): AsyncGenerator<KeyValue> {
      for await (const { key, value } of etcd.read(prefix))
        if (key !== prefix + OWN_TRUST) yield { key: key.slice(prefix.length), value };
    }
    return writeSnapshot(file, settings, entries(), options.signal);
  });
}

/** Gives a local cluster the objects of a file in place of its own, and starts it. It is made if it does not exist. */
export async function restoreCluster(
  name: string,
  file: string,
  options: FetchOptions = {},
): Promise<{ cluster: ClusterState; objects: number }> {
  checkReachable(name);
  let nodes = 0;
  const { settings, count } = await readSnapshot(
    file,
    ({ key }) => void (nodes += Number(key.startsWith(`${NODES_FOLDER}/`))),
  );
  checkFit(settings, readState(name)?.settings, file);
  const [isLarge, wasLarge] = [nodes > LARGE_CLUSTER_NODES, readState(name)?.isLarge ?? false];
  const cluster = await replaceData(
    name,
    { settings: { ...settings, componentsPatches: [] }, isLarge },
    options,
    (etcd, state) => refill(etcd, keyPrefixOf(state.settings), file, options.signal),
  );
  if (isLarge !== wasLarge) options.onProgress?.(describeSize(cluster));
  return { cluster, objects: count };
}

/** The size of a batch, within etcd's limits for one transaction. No API server is running, so objects may share a revision. */
const BATCH = { entries: 128, bytes: MiB };

/** Replaces the keys in the same etcd. Its revisions go on rising, so a controller that outlives the restore lists again. */
async function refill(etcd: Etcd, prefix: string, file: string, signal?: AbortSignal): Promise<void> {
  await etcd.clear(prefix);
  const writes: KeyValue[] = [];
  let bytes = 0;
  const flush = async (): Promise<void> => {
    if (signal?.aborted) throw new ClusterError('interrupted, so the local cluster was left as it was');
    bytes = 0;
    await etcd.commit({ writes: writes.splice(0) });
  };
  await readSnapshot(file, async ({ key, value }) => {
    if (writes.length === BATCH.entries || bytes + value.length > BATCH.bytes) await flush();
    writes.push({ key: prefix + key, value });
    bytes += key.length + value.length;
  });
  await flush();
}

function checkFit(saved: SavedSettings, own: ClusterSettings | undefined, file: string): void {
  const [needed, running] = [saved.kwokctl.kubeVersion, own?.kwokctl.kubeVersion];
  checkKubeVersion(needed);
  if (own) checkStorage(own);
  if (needed && running && isEarlierMinor(running, needed))
    throw new InputError(`${file} is from Kubernetes ${needed}, and this cluster has the older ${running}`, {
      fix: message`Restore it into a new cluster, with ${option('clusterName', 'NAME')}`,
    });
}

function checkReachable(name: string): void {
  const settings = readState(name)?.settings;
  if (settings && isKind(settings))
    throw new InputError(
      `the local cluster "${name}" runs in kind, and cannot be saved or restored: its etcd is inside the node, and its objects describe that real node`,
    );
}

function checkStorage(settings: ClusterSettings): void {
  const flag = foreignStorageFlag(settings);
  if (flag)
    throw new InputError(`with --${flag} the API server keeps objects outside the cluster's own etcd`);
}
