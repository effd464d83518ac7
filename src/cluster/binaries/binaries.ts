import { execa } from 'execa';
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import which from 'which';
import { KUBERNETES_VERSION, versionHas } from '../../api/versions.js';
import type { KwokctlOptions } from '../../config/kwok/schema.js';
import { ClusterError, InputError } from '../../errors.js';
import type { Warn } from '../../message.js';
import { stateFolder } from '../../state-folder.js';
import { recordChild } from '../../temporary.js';
import { withLock } from '../lock.js';
import { download, withoutSecrets } from './download.js';
import { type BinaryName, type BinarySource, type Platform, sourcesOf } from './sources.js';

export interface Binary {
  path: string;
  version?: string;
}

export interface FetchOptions {
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
  onWarning?: Warn;
  platform?: Platform;
}

type Fetched = Exclude<BinarySource, { type: 'file' }>;

/** A program from the cache, else from conda-forge, else from its official release. */
export async function findBinary(
  program: BinaryName,
  options: KwokctlOptions,
  fetching: FetchOptions = {},
): Promise<Binary> {
  const { platform = process } = fetching;
  const sources = sourcesOf(program, options, platform);
  const [first] = sources;
  if ((first?.type === 'file' || first?.type === 'archive') && !existsSync(first.path))
    throw new InputError(`${first.path}, given for ${program}, does not exist`);
  if (first?.type === 'file') return first;

  const candidates = (sources as Fetched[]).map((source) => {
    const folder = folderOf(source, program, platform);
    return { source, folder, binary: { path: join(folder, 'bin', program), version: source.version } };
  });
  const cached = candidates.find(({ folder }) => isComplete(folder));
  if (cached) return cached.binary;

  const failures: string[] = [];
  for (const { source, folder, binary } of candidates) {
    try {
      const onProgress = options.quietPull ? undefined : fetching.onProgress;
      await withLock(folder, () => install(source, program, folder, { ...fetching, onProgress }));
      return binary;
    } catch (error) {
      if (!(error instanceof ClusterError) || fetching.signal?.aborted) throw error;
      failures.push(`  ${error.message}`);
    }
  }
  const advice = 'Install micromamba, Docker, Podman or kind, or name the binaries in a KwokctlConfiguration';
  throw new ClusterError(
    [`found no ${program} for ${platform.platform}/${platform.arch}.`, ...failures, advice].join('\n'),
  );
}

/** Whether `findBinary` is likely to find Kubernetes' servers for this machine. */
export function mayFindServers(options: KwokctlOptions, platform: Platform): boolean {
  const program = 'kube-apiserver';
  const condaMayHaveIt =
    condaTool() !== undefined && versionHas(options.kubeVersion ?? KUBERNETES_VERSION, 'condaServers');
  return sourcesOf(program, options, platform).some(
    (source) => source.type !== 'conda' || condaMayHaveIt || isComplete(folderOf(source, program, platform)),
  );
}

function condaTool(): string | undefined {
  return ['micromamba', 'mamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
}

/** The marker file of a complete download. It is written last, so that one which was cut off is never used. */
const COMPLETE = '.complete';

function isComplete(folder: string): boolean {
  return existsSync(join(folder, COMPLETE));
}

function folderOf(source: Fetched, program: BinaryName, { platform, arch }: Platform): string {
  const name =
    source.type === 'conda'
      ? `${source.package}-${String(source.version)}`
      : `${program}-${hash('sha256', source.type === 'download' ? source.url : source.path).slice(0, 12)}`;
  return resolve(process.env.FAKE_NODES_CACHE_DIR || stateFolder('cache'), `${platform}-${arch}`, name);
}

async function install(
  source: Fetched,
  program: BinaryName,
  folder: string,
  fetching: FetchOptions,
): Promise<void> {
  if (isComplete(folder)) return;
  await rm(folder, { recursive: true, force: true });
  // If this process is killed, the next fetch removes the partial folder above, under the lock.
  try {
    if (source.type === 'conda')
      await installFromConda(`${source.package}=${String(source.version)}`, folder, fetching);
    else await installFromRelease(source, program, folder, fetching);
    await writeFile(join(folder, COMPLETE), '');
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

async function installFromConda(
  spec: string,
  folder: string,
  { signal, onProgress }: FetchOptions,
): Promise<void> {
  const tool = condaTool();
  if (!tool) throw new ClusterError('conda-forge: none of micromamba, mamba and conda is on PATH');
  onProgress?.(`Fetching ${spec} from conda-forge with ${tool}`);
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const args = ['create', '--yes', '--quiet', '--prefix', folder, ...channel, spec];
  const child = execa(tool, args, {
    all: true,
    reject: false,
    stdin: 'ignore',
    cancelSignal: signal,
    detached: true,
  });
  recordChild(child);
  const { failed, all } = await child;
  if (failed)
    throw new ClusterError(
      `conda-forge: ${tool} could not install ${spec}: ${all.trim().split('\n').slice(-3).join(' ')}`,
    );
}

async function installFromRelease(
  source: Exclude<Fetched, { type: 'conda' }>,
  program: BinaryName,
  folder: string,
  { signal, onProgress, onWarning }: FetchOptions,
): Promise<void> {
  const [binary, scratch] = [join(folder, 'bin', program), join(folder, 'scratch')];
  await mkdir(join(folder, 'bin'), { recursive: true });
  await mkdir(scratch);
  const file = source.type === 'archive' ? source.path : join(scratch, 'download');
  if (source.type === 'download') {
    onProgress?.(`Fetching ${withoutSecrets(source.url)}`);
    if (!(await download(source, file, signal)))
      onWarning?.(`${withoutSecrets(source.url)} has no .sha256 beside it, so it was not checked`);
  }
  const isArchive = source.type === 'archive' || source.isArchive;
  await rename(isArchive ? await unpack(file, basename(source.member ?? program), scratch) : file, binary);
  await rm(scratch, { recursive: true });
}

/** Unpacks with the system's tar, which on macOS also reads the zip that etcd comes in there. */
async function unpack(archive: string, program: string, folder: string): Promise<string> {
  const { failed, stderr } = await execa('tar', ['-xf', archive, '-C', folder], { reject: false });
  if (failed) throw new ClusterError(`tar could not unpack the archive of ${program}: ${stderr}`);
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const found = entries.find((entry) => entry.isFile() && basename(entry.name) === program);
  if (!found) throw new ClusterError(`the archive holds no ${program}`);
  return join(found.parentPath, found.name);
}
