import { KUBERNETES_VERSION, versionHas } from '../../api/versions.js';
import type { KwokctlOptions } from '../../config/kwok/schema.js';

export type BinaryName =
  | 'etcd'
  | 'kube-apiserver'
  | 'kube-controller-manager'
  | 'kube-scheduler'
  | 'kubectl'
  | 'prometheus'
  | 'kind';

export interface Download {
  type: 'download';
  url: string;
  /** A file of SHA-256 sums. */
  sums: string;
  /** Set for a URL that the user gave, which may have no sums beside it. */
  sumsAreOptional?: boolean;
  isArchive: boolean;
  /** The file to take from the archive. Default: the one with the program's name. */
  member?: string;
}

export type BinarySource = { version?: string } & (
  | { type: 'file'; path: string }
  | { type: 'archive'; path: string; member?: string }
  | { type: 'conda'; package: string }
  | Download
);

export interface Platform {
  platform: string;
  arch: string;
}

const OPTION_NAMES = {
  etcd: 'etcdBinary',
  'kube-apiserver': 'kubeApiserverBinary',
  'kube-controller-manager': 'kubeControllerManagerBinary',
  'kube-scheduler': 'kubeSchedulerBinary',
  kubectl: 'kubectlBinary',
  prometheus: 'prometheusBinary',
  kind: 'kindBinary',
} as const;

/** Programs that come in archives. conda-forge lags behind, and etcd's old releases lack Apple Silicon. */
const ARCHIVED = {
  etcd: { conda: '3.4.16', release: '3.5.21', repository: 'etcd-io/etcd', sums: 'SHA256SUMS' },
  prometheus: {
    conda: '2.34.0',
    release: '2.53.4',
    repository: 'prometheus/prometheus',
    sums: 'sha256sums.txt',
  },
};

export function releaseOf(program: keyof typeof ARCHIVED): string {
  return ARCHIVED[program].release;
}

/** Where a program can come from, best first. What the user names is the only source. */
export function sourcesOf(
  program: BinaryName,
  options: KwokctlOptions,
  { platform, arch }: Platform,
): BinarySource[] {
  const binary = options[OPTION_NAMES[program]];
  if (binary) return [named(binary, false)];
  const goArch = { x64: 'amd64', arm64: 'arm64' }[arch];
  if (!goArch || (platform !== 'linux' && platform !== 'darwin')) return [];

  if (program === 'kind') {
    const { kindVersion: version, kindBinaryPrefix: mirror } = options;
    const url = `${trimSlash(mirror ?? `https://github.com/kubernetes-sigs/kind/releases/download/v${String(version)}`)}/kind-${platform}-${goArch}`;
    return [{ type: 'download', version, url, sums: `${url}.sha256sum`, isArchive: false }];
  }

  if (program === 'etcd' || program === 'prometheus') {
    const archive = options[`${program}BinaryTar`];
    if (archive) return [named(archive, true)];
    const { conda, release, repository, sums } = ARCHIVED[program];
    // kwok gives etcd's version as the tag of its image, such as 3.5.11-0.
    const [chosen, mirror] = [
      options[`${program}Version`]?.replace(/-\d+$/, ''),
      options[`${program}BinaryPrefix`],
    ];
    const version = chosen ?? release;
    const folder = trimSlash(mirror ?? `https://github.com/${repository}/releases/download/v${version}`);
    const file =
      program === 'etcd'
        ? `etcd-v${version}-${platform}-${goArch}.${platform === 'linux' ? 'tar.gz' : 'zip'}`
        : `prometheus-${version}.${platform}-${goArch}.tar.gz`;
    const download: BinarySource = {
      type: 'download',
      version,
      url: `${folder}/${file}`,
      sums: `${folder}/${sums}`,
      isArchive: true,
    };
    if (mirror) return [download];
    const packaged: BinarySource = { type: 'conda', package: program, version: chosen ?? conda };
    if (program !== 'etcd' || chosen) return [packaged, download];
    return versionHas(options.kubeVersion, 'streamingClients') ? [download] : [download, packaged];
  }

  const { kubeVersion: version = KUBERNETES_VERSION, kubeBinaryPrefix: mirror } = options;
  const url = `${trimSlash(mirror ?? `https://dl.k8s.io/release/v${version}/bin/${platform}/${goArch}`)}/${program}`;
  const download: BinarySource = { type: 'download', version, url, sums: `${url}.sha256`, isArchive: false };
  if (mirror) return [download];
  const conda: BinarySource = {
    type: 'conda',
    version,
    package: program === 'kubectl' ? 'kubernetes-client' : 'kubernetes-server',
  };
  if (platform === 'linux' || program === 'kubectl') return [conda, download];
  // Kubernetes publishes its servers for Linux only, and conda-forge has none for Intel Macs.
  return arch === 'arm64' ? [conda] : [];
}

/** As in kwok, `etcd.tar.gz#etcd` names a file in an archive. */
function named(given: string, isTar: boolean): BinarySource {
  const [, location = given, member] = /^(.+\.(?:tar\.gz|tgz|tar|zip))#([^#]+)$/.exec(given) ?? [];
  const isArchive = isTar || member !== undefined;
  if (/^https?:\/\//.test(location))
    return {
      type: 'download',
      url: location,
      sums: `${location}.sha256`,
      sumsAreOptional: true,
      isArchive,
      member,
    };
  return isArchive ? { type: 'archive', path: location, member } : { type: 'file', path: location };
}

export function trimSlash(url: string): string {
  return url.replace(/\/+$/, '');
}
