import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import which from 'which';
import { pollUntil } from '../../clock.js';
import { ClusterError } from '../../errors.js';
import { loadTarget } from '../../kube/config/kubeconfig.js';
import { Connection } from '../../kube/http/connection.js';
import { type FetchOptions, findBinary } from '../binaries/binaries.js';
import { inWorkdir, kubeconfigOf, logFileOf } from '../paths.js';
import { hostsOf } from '../runtime/addresses.js';
import { type Runtime, runtimeOf } from '../runtime/runtime.js';
import { type ClusterState, isKind, writeState } from '../state.js';
import { type Component, type Server, serversAmong } from './components.js';
import { isRunning, type Launch, logTail, startDaemon, type Started } from './daemon.js';
import { writeFiles, writeKubeletFile } from './files.js';
import { healthUrl, invocationOf, kubeletLaunch } from './flags.js';
import { assignPorts } from './ports.js';

const START_DEADLINE_MS = 120_000;

/** Starts these components, each when what it needs is healthy. `withEtcdAlone` runs before any but etcd is started. */
export async function startComponents(
  state: ClusterState,
  starting: Component[],
  options: FetchOptions,
  withEtcdAlone?: () => Promise<void>,
): Promise<void> {
  if (isKind(state.settings)) return startInKind(state, starting, options);
  const [runtime, servers] = [await runtimeOf(state), serversAmong(starting)];
  const launchers = await fetchPrograms(state, runtime, servers, options);
  if (servers.length > 0) {
    await runtime.open(state);
    await runtime.clear(state, servers);
  }
  await assignPorts(state, starting);
  // This file is written last, so a start that was killed halfway is begun again.
  if (!statSync(inWorkdir(state, 'pki', 'service-account.pub'), { throwIfNoEntry: false })?.size)
    await (await import('./pki.js')).createPki(inWorkdir(state, 'pki'), hostsOf(state));
  // An etcd that was killed has left its socket, and the next would not start.
  if (starting.includes('etcd')) await rm(inWorkdir(state, 'etcd-socket'), { recursive: true, force: true });
  await writeFiles(state);

  announce(state, starting, options);
  const startOrder = (component: Component): number =>
    ({ etcd: 0, 'kube-apiserver': 1 })[component as string] ?? 2;
  for (const turn of [0, 1, 2]) {
    const together = starting.filter((component) => startOrder(component) === turn);
    await startTogether(state, together, launchers, options.signal);
    if (turn === 0) await withEtcdAlone?.();
  }
}

async function startInKind(state: ClusterState, starting: Component[], options: FetchOptions): Promise<void> {
  await writeKubeletFile(state);
  announce(state, starting, options);
  if (serversAmong(starting).length > 0)
    await (await import('../runtime/kind/kind.js')).startKindNode(state, options);
  if (!starting.includes('run')) return;
  await assignPorts(state, ['run']);
  await startTogether(state, ['run'], new Map(), options.signal);
}

function announce({ name }: ClusterState, starting: Component[], { onProgress }: FetchOptions): void {
  onProgress?.(`Starting the local cluster "${name}": ${starting.join(', ')}`);
}

async function startTogether(
  state: ClusterState,
  components: Component[],
  launchers: Map<Component, () => Launch>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const started = new Map<Component, Started['ready']>();
  for (const component of components) {
    const launch = launchers.get(component)?.() ?? kubeletLaunch(state);
    const { ready } = await startDaemon(launch, logFileOf(state, component), (daemon) => {
      state.processes[component] = daemon;
      writeState(state);
    });
    started.set(component, ready);
  }
  for (const [component, ready] of started) await untilHealthy(component, state, ready, signal);
}

/** Fetches each server's program. Returns for each a function that gives its command line once the ports are known. */
async function fetchPrograms(
  state: ClusterState,
  runtime: Runtime,
  servers: Server[],
  options: FetchOptions,
): Promise<Map<Component, () => Launch>> {
  const { kwokctl } = state.settings;
  const launchers = new Map<Component, () => Launch>();
  for (const server of servers) {
    const { launch, version } = await runtime.fetch(server, options);
    launchers.set(server, () => launch(invocationOf(server, state)));
    // The data must meet the same versions again, whatever a later release's defaults are.
    if (server === 'etcd') kwokctl.etcdVersion ??= version;
    if (server === 'kube-apiserver') kwokctl.kubeVersion ??= version;
  }
  if (
    servers.includes('kube-apiserver') &&
    (kwokctl.kubectlBinary ?? !which.sync('kubectl', { nothrow: true }))
  ) {
    // kubectl is a convenience, so a failure to fetch it does not stop the cluster.
    state.kubectl = (await findBinary('kubectl', kwokctl, options).catch(() => undefined))?.path;
  }
  return launchers;
}

async function untilHealthy(
  component: Component,
  state: ClusterState,
  ready: Started['ready'],
  signal: AbortSignal | undefined,
): Promise<void> {
  const url = healthUrl(component, state);
  const admin = await loadTarget({ kubeconfig: kubeconfigOf(state) });
  const connection = new Connection({ ...admin, server: new URL(url.origin) }, { requestTimeoutMs: 5000 });
  const fail = (what: string): ClusterError =>
    new ClusterError(
      `${component} ${what}. The end of its log:\n${logTail(logFileOf(state, component), 15)}`,
    );

  let hasAnnounced = false;
  void ready?.then((isReady) => (hasAnnounced = isReady));
  // `run` announces itself on a pipe, since it has no certificate and any server on its port could answer for it.
  const isHealthy = async (): Promise<boolean> => {
    if (ready ? hasAnnounced : !(await connection.attempt({ method: 'GET', path: url.pathname })).error)
      return true;
    if (!isRunning(state.processes[component])) throw fail('failed to start');
    return false;
  };
  const polling = pollUntil(isHealthy, { intervalMs: 100, timeoutMs: START_DEADLINE_MS, signal });
  if (await polling.finally(() => connection.close())) return;
  if (signal?.aborted) throw new ClusterError('interrupted while the local cluster was starting');
  throw fail(`was not healthy after ${START_DEADLINE_MS / 1000} s`);
}
