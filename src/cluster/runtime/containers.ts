import { KUBERNETES_VERSION } from '../../api/versions.js';
import type { EngineName, KwokctlOptions, Mount } from '../../config/kwok/schema.js';
import { InputError } from '../../errors.js';
import type { FetchOptions } from '../binaries/binaries.js';
import { releaseOf, trimSlash } from '../binaries/sources.js';
import { type Server, SERVERS } from '../components/components.js';
import { type ClusterState, writeState } from '../state.js';

import { containerName, networkName } from './addresses.js';
import { Engine } from './engine.js';
import type { Invocation, Runtime, ServerProgram } from './runtime.js';

const LABEL = 'fake-nodes/cluster';

/** A container for each server, on a network of the cluster's own. Its process is the engine's `run`, which stays attached. */
export class Containers implements Runtime {
  readonly #engine: Engine;
  readonly #cluster: string;
  readonly #kwokctl: KwokctlOptions;
  /** The label of this cluster's containers and network. Nothing without it is ever removed. */
  readonly #label: string;

  constructor(engine: EngineName, cluster: string, kwokctl: KwokctlOptions) {
    this.#engine = new Engine(engine);
    this.#cluster = cluster;
    this.#kwokctl = kwokctl;
    this.#label = `${LABEL}=${networkName(cluster)}`;
  }

  async fetch(server: Server, { signal, onProgress }: FetchOptions): Promise<ServerProgram> {
    const { image, path, version } = imageOf(server, this.#kwokctl);
    const user = await this.#engine.ownUser();
    if (!(await this.#engine.hasImage(image))) {
      if (!this.#kwokctl.quietPull) onProgress?.(`Pulling ${image} with ${this.#engine.name}`);
      await this.#engine.run(['pull', '--quiet', image], signal);
    }
    const fixed = [`--entrypoint=${path}`, `--user=${user}`, '--pull=never', `--label=${this.#label}`];
    return {
      version,
      launch: (job) => ({
        command: this.#engine.name,
        args: ['run', ...fixed, ...this.#flagsFor(server, job), image, ...job.args],
        env: job.env,
      }),
    };
  }

  #flagsFor(server: Server, { port, mounts, env = {} }: Invocation): string[] {
    const network =
      port === undefined
        ? ['--rm', '--network=none']
        : [
            `--name=${containerName(this.#cluster, server)}`,
            `--network=${networkName(this.#cluster)}`,
            `--publish=127.0.0.1:${port}:${port}`,
            // Engines pass the user's proxy on, which knows none of these names.
            `--env=NO_PROXY=${SERVERS.map((other) => containerName(this.#cluster, other)).join()}`,
          ];
    return [
      ...network,
      // SELinux would keep a container from the user's files.
      ...(this.#engine.name === 'nerdctl' ? [] : ['--security-opt=label=disable']),
      ...mounts.map(volumeFlag),
      // The values come from the engine's own variables, and so stay out of the list of processes.
      ...Object.keys(env).map((name) => `--env=${name}`),
    ];
  }

  async open(state: ClusterState): Promise<void> {
    const isOpen = (await this.#networks()).length > 0;
    state.hasNetwork = true;
    writeState(state);
    if (!isOpen)
      await this.#engine.run(['network', 'create', `--label=${this.#label}`, networkName(this.#cluster)]);
  }

  async clear({ hasNetwork }: ClusterState, servers: Server[]): Promise<void> {
    if (!hasNetwork) return;
    const names = servers.map((server) => containerName(this.#cluster, server));
    await this.#remove((await this.#containers()).filter((name) => names.includes(name)));
  }

  async close({ hasNetwork }: ClusterState): Promise<void> {
    if (!hasNetwork) return;
    await this.#remove(await this.#containers());
    for (const network of await this.#networks()) await this.#engine.run(['network', 'rm', network]);
  }

  async #remove(containers: string[]): Promise<void> {
    if (containers.length === 0) return;
    // Podman's `rm --force` would wait ten seconds first.
    await this.#engine.run(['stop', '-t', '0', ...containers]);
    await this.#engine.run(['rm', '--force', '--volumes', ...containers]);
  }

  #containers(): Promise<string[]> {
    return this.#engine.run(['ps', '--all', `--filter=label=${this.#label}`, '--format={{.Names}}']);
  }

  #networks(): Promise<string[]> {
    return this.#engine.run(['network', 'ls', `--filter=label=${this.#label}`, '--format={{.Name}}']);
  }
}

function volumeFlag({ hostPath, mountPath = hostPath, readOnly }: Mount): string {
  const awkward = [hostPath, mountPath].find((path) => path.includes(':'));
  if (awkward) throw new InputError(`${awkward} cannot be mounted in a container, because it has a colon`);
  return `--volume=${hostPath}:${mountPath}${readOnly ? ':ro' : ''}`;
}

export interface Image {
  image: string;
  /** The path of the program in the official image. */
  path: string;
  version?: string;
}

const OPTION_NAMES = {
  etcd: 'etcdImage',
  'kube-apiserver': 'kubeApiserverImage',
  'kube-controller-manager': 'kubeControllerManagerImage',
  'kube-scheduler': 'kubeSchedulerImage',
  prometheus: 'prometheusImage',
} as const;

/** As in kwok, a whole name beats a prefix and a version, and etcd's prefix follows that of Kubernetes. */
export function imageOf(server: Server, options: KwokctlOptions): Image {
  const path = server === 'prometheus' ? '/bin/prometheus' : `/usr/local/bin/${server}`;
  const named = options[OPTION_NAMES[server]];
  if (named) return { image: named, path };

  const { kubeImagePrefix = 'registry.k8s.io', etcdImagePrefix = kubeImagePrefix } = options;
  const from = (prefix: string, version: string, tag = `v${version}`): Image => ({
    image: `${trimSlash(prefix)}/${server}:${tag}`,
    path,
    version,
  });
  if (server === 'prometheus')
    return from(
      options.prometheusImagePrefix ?? 'docker.io/prom',
      options.prometheusVersion ?? releaseOf(server),
    );
  if (server !== 'etcd') return from(kubeImagePrefix, options.kubeVersion ?? KUBERNETES_VERSION);
  // Kubernetes numbers its builds of each release of etcd.
  const tag = options.etcdVersion ?? `${releaseOf(server)}-0`;
  return from(etcdImagePrefix, tag, tag);
}
