import { needEndpoint } from '../../config/addons.js';
import { kubeletArgs } from '../../config/kubelet-settings.js';
import type { KwokctlOptions } from '../../config/kwok/schema.js';
import { KUBELET_ADDRESS } from '../../fleet/labels.js';
import { etcdSocketOf, foreignStorageFlag, maySocketServe, SOCKET_URL } from '../etcd/storage.js';
import { inWorkdir, kubeconfigOf } from '../paths.js';
import { addressOf, listenAddressOf } from '../runtime/addresses.js';
import type { Invocation } from '../runtime/runtime.js';
import { schedulerFileOf } from '../scheduler/config.js';
import { settingsInEffect } from '../settings.js';
import { gcPercentOf, leaseSecondsOf } from '../size.js';
import type { ClusterState } from '../state.js';
import { costlyGatesOf, gateForEtcd } from '../versions.js';
import { auditFlagsOf } from './audit.js';
import { type Component, extraArgsOf, type Server } from './components.js';
import { type Launch, launchSelf } from './daemon.js';
import { mountsOf, serversKubeconfigOf } from './files.js';

type Flags = Record<string, string | number | boolean | undefined>;

const CLIENT_TUNING = {
  'leader-elect': false,
  // The default client rates, 20 and 50 a second, would be the limit of every test.
  'kube-api-qps': 5000,
  'kube-api-burst': 10_000,
};

/** The flags that suit a control plane for many nodes, wherever it runs. */
export const TUNING = {
  etcd: { 'quota-backend-bytes': 8 * 1024 ** 3 },
  'kube-apiserver': {
    'etcd-compaction-interval': '2m',
    // This plugin taints every new node as not ready, which costs each a second write.
    'disable-admission-plugins': 'TaintNodesByCondition',
    // As on the managed services, a pod that asks for a GPU tolerates the taint of GPU nodes.
    'enable-admission-plugins': 'ExtendedResourceToleration',
  },
  // The TTL controller rewrites every node several times as a cluster grows, for the sake of kubelets' caches.
  'kube-controller-manager': { ...CLIENT_TUNING, controllers: '*,-ttl' },
  // By default the scheduler notes a stack trace each time that one of its threads waits.
  'kube-scheduler': { ...CLIENT_TUNING, 'contention-profiling': false },
};

export function kubeletLaunch(state: ClusterState): Launch {
  return launchSelf(['run', ...argsOf('run', state), ...kubeletArgs(settingsInEffect(state))]);
}

export function invocationOf(server: Server, state: ClusterState): Invocation {
  const patches = state.settings.componentsPatches.filter(({ name }) => name === server);
  const GOGC = gcPercentOf(server, state);
  const env = {
    ...(GOGC && { GOGC }),
    ...Object.fromEntries(
      patches.flatMap(({ extraEnvs }) => extraEnvs).map(({ name, value }) => [name, value]),
    ),
  };
  const job = {
    args: argsOf(server, state),
    env,
    mounts: mountsOf(server, state),
    port: state.ports[server],
  };
  if (server !== 'etcd') return job;
  return {
    ...job,
    // etcd 3.4 runs on ARM only when told to.
    env: process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64', ...env } : env,
    cwd: maySocketServe(state) ? inWorkdir(state, 'etcd-socket') : undefined,
  };
}

/** A component's arguments. Those of `componentsPatches` come last, and replace flags of the same name. */
function argsOf(component: Component, state: ClusterState): string[] {
  const extra = extraArgsOf(state.settings, component);
  const own = Object.entries(FLAGS[component](state)).filter(
    ([key, value]) => value !== undefined && !extra.some((arg) => arg.key === key),
  );
  return [
    ...own.map(([key, value]) => `--${key}=${String(value)}`),
    ...extra.map(({ key, value }) => (value === '' ? `--${key}` : `--${key}=${value}`)),
  ];
}

export function healthUrl(component: Component, { ports }: ClusterState): URL {
  const paths: Partial<Record<Component, string>> = {
    etcd: '/health',
    'kube-apiserver': '/readyz',
    prometheus: '/-/ready',
  };
  const scheme = component === 'prometheus' || component === 'run' ? 'http' : 'https';
  return new URL(`${scheme}://127.0.0.1:${String(ports[component])}${paths[component] ?? '/healthz'}`);
}

const FLAGS: Record<Component, (state: ClusterState) => Flags> = {
  etcd(state) {
    const client = `https://${listenAddressOf(state)}:${String(state.ports.etcd)}`;
    const peer = `https://127.0.0.1:${String(state.ports['etcd-peer'])}`;
    const tls = (prefix: string): Flags => ({
      [`${prefix}cert-file`]: pki(state, 'server.crt'),
      [`${prefix}key-file`]: pki(state, 'server.key'),
      [`${prefix}trusted-ca-file`]: pki(state, 'ca.crt'),
      [`${prefix}client-cert-auth`]: true,
    });
    return {
      'data-dir': inWorkdir(state, 'etcd'),
      'listen-client-urls': maySocketServe(state) ? `${client},${SOCKET_URL}` : client,
      'advertise-client-urls': `https://${addressOf(state, 'etcd')}`,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
      ...tls(''),
      ...tls('peer-'),
      ...TUNING.etcd,
      // With one member there is no vote to wait for.
      'heartbeat-interval': 20,
      'election-timeout': 200,
    };
  },

  'kube-apiserver'(state) {
    const { kwokctl } = state.settings;
    return {
      ...TUNING['kube-apiserver'],
      ...serving('kube-apiserver', state),
      'feature-gates': joined(
        gateForEtcd(kwokctl),
        costlyGatesOf('kube-apiserver', kwokctl),
        featureGates(kwokctl),
      ),
      'advertise-address': '127.0.0.1',
      // The default reconciler refuses a loopback address.
      'endpoint-reconciler-type': 'none',
      ...storage(state),
      'etcd-prefix': kwokctl.etcdPrefix,
      'anonymous-auth': false,
      'authorization-mode': kwokctl.kubeAuthorization === false ? 'AlwaysAllow' : 'RBAC',
      'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
      'service-account-key-file': pki(state, 'service-account.pub'),
      'service-account-signing-key-file': pki(state, 'service-account.key'),
      'service-cluster-ip-range': '10.96.0.0/16',
      'allow-privileged': true,
      // With a usual address type the API server would dial a node's made-up address, which may be that of a real machine.
      'kubelet-preferred-address-types': KUBELET_ADDRESS,
      'kubelet-certificate-authority': pki(state, 'ca.crt'),
      'kubelet-client-certificate': pki(state, 'server.crt'),
      'kubelet-client-key': pki(state, 'server.key'),
      'proxy-client-cert-file': pki(state, 'server.crt'),
      'proxy-client-key-file': pki(state, 'server.key'),
      'runtime-config': runtimeConfig(kwokctl),
      ...auditFlagsOf(state),
    };
  },

  'kube-controller-manager': (state) => ({
    ...controller('kube-controller-manager', state),
    ...TUNING['kube-controller-manager'],
    'service-account-private-key-file': pki(state, 'service-account.key'),
    'root-ca-file': pki(state, 'ca.crt'),
    'node-monitor-grace-period': `${leaseSecondsOf(state)}s`,

    'flex-volume-plugin-dir': inWorkdir(state, 'logs', 'no-plugins'),
  }),

  'kube-scheduler': (state) => ({
    ...controller('kube-scheduler', state),
    'feature-gates': joined(
      costlyGatesOf('kube-scheduler', state.settings.kwokctl),
      featureGates(state.settings.kwokctl),
    ),
    ...TUNING['kube-scheduler'],
    config: settingsInEffect(state).scheduler ? schedulerFileOf(state) : undefined,
  }),

  run: (state) => ({
    kubeconfig: kubeconfigOf(state),
    config: inWorkdir(state, 'run.yaml'),
    // What kwok's default files held when the cluster was made is already in run.yaml.
    'no-kwok-files': true,
    'all-fleets': true,
    'metrics-port': state.ports.run,
    'kubelet-port': needEndpoint(settingsInEffect(state).with) ? state.ports.kubelet : undefined,
  }),

  prometheus: (state) => ({
    'config.file': inWorkdir(state, 'prometheus.yaml'),
    'storage.tsdb.path': inWorkdir(state, 'prometheus'),
    'web.listen-address': `${listenAddressOf(state)}:${String(state.ports.prometheus)}`,
  }),
};

function storage(state: ClusterState): Flags {
  const socket = etcdSocketOf(state);
  // The user's own endpoints may need our certificates.
  if (socket && !foreignStorageFlag(state.settings)) return { 'etcd-servers': `unix://${socket}` };
  return {
    'etcd-servers': `https://${addressOf(state, 'etcd')}`,
    'etcd-cafile': pki(state, 'ca.crt'),
    'etcd-certfile': pki(state, 'admin.crt'),
    'etcd-keyfile': pki(state, 'admin.key'),
  };
}

function serving(component: Component, state: ClusterState): Flags {
  return {
    'bind-address': listenAddressOf(state),
    'secure-port': state.ports[component],
    'tls-cert-file': pki(state, 'server.crt'),
    'tls-private-key-file': pki(state, 'server.key'),
    'client-ca-file': pki(state, 'clients.crt'),
    'feature-gates': featureGates(state.settings.kwokctl),
  };
}

function controller(component: Component, state: ClusterState): Flags {
  return {
    ...serving(component, state),
    kubeconfig: serversKubeconfigOf(state),
    'authentication-skip-lookup': true,
  };
}

export function featureGates({ mode, kubeFeatureGates }: KwokctlOptions): string | undefined {
  return joined(mode && 'AllAlpha=false,AllBeta=false', kubeFeatureGates);
}

export function runtimeConfig({ mode, kubeRuntimeConfig }: KwokctlOptions): string | undefined {
  return joined(mode && 'api/alpha=false,api/beta=false', kubeRuntimeConfig);
}

function joined(...lists: (string | undefined)[]): string | undefined {
  return lists.filter(Boolean).join(',') || undefined;
}

function pki(state: ClusterState, file: string): string {
  return inWorkdir(state, 'pki', file);
}
