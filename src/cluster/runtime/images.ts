import type { KwokctlOptions } from '../../config/kwok/schema.js';
import { KUBERNETES_VERSION, releaseOf, trimSlash } from '../binaries/sources.js';
import type { Server } from '../state.js';

export interface Image {
  image: string;
  /** Of the program, in the official image. */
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
