// The life of a cluster in kind. Its servers are static pods in one container, the node, and so start and stop together.
import { writeFile } from 'node:fs/promises';
import { pollUntil } from '../../../clock.js';
import { ClusterError, INTERRUPTED } from '../../../errors.js';
import { loadTarget, singleKubeconfig } from '../../../kube/config/kubeconfig.js';
import { serverVersion } from '../../../kube/discovery.js';
import { connectTo } from '../../../kube/http/connection.js';
import { emitYaml } from '../../../yaml/emit.js';
import type { FetchOptions } from '../../binaries/binaries.js';
import { enabledComponents, type Server, serversAmong } from '../../components/components.js';
import { isRunning, startDaemon } from '../../components/daemon.js';
import { assignPorts } from '../../components/ports.js';
import { kubeconfigOf, logFileOf } from '../../paths.js';
import { clusterCommand, type ClusterState, contextName, type KindState, writeState } from '../../state.js';
import { networkName } from '../addresses.js';
import { Engine } from '../engine.js';
import { kindConfigOf } from './config.js';
import { chooseEngine, findKind, runKind } from './program.js';
import { isStaticPodReady, prepareRealNode } from './real-node.js';

const START_DEADLINE_MS = 180_000;

/** Has kind make the node if there is none, starts it, and waits until its servers work. */
export async function startKindNode(state: ClusterState, options: FetchOptions): Promise<void> {
  const kind = state.kind?.version === undefined ? await createNode(state, options) : state.kind;
  const engine = new Engine(kind.engine);
  const container = await ownContainerOf(kind);
  if (!container)
    throw new ClusterError(
      `the node of the local cluster "${state.name}" is gone from ${kind.engine}. If you have changed the context of ${kind.engine}, change it back. Otherwise run "${clusterCommand('down', state.name)}", and make the cluster again`,
    );
  await engine.run(['start', container]);

  // This process lasts as long as the node, and stands for each of its servers.
  await startDaemon(
    { command: kind.engine, args: ['wait', container] },
    logFileOf(state, 'kind'),
    (daemon) => {
      for (const server of serversOf(state)) state.processes[server] = daemon;
      writeState(state);
    },
  );
  await untilReady(state, kind, options.signal);
}

/** Stops the node, and keeps the servers' logs for as long as they cannot be read from it. */
export async function stopKindNode(state: ClusterState, kind: KindState, graceMs: number): Promise<void> {
  const container = await ownContainerOf(kind);
  if (!container && isRunning(state.processes['kube-apiserver']))
    throw new ClusterError(
      `the node of the local cluster "${state.name}" is running, but ${kind.engine} does not list it. Switch ${kind.engine} back to the context in which the cluster was made`,
    );
  if (!container) return;
  // A node that is broken must still stop.
  if (graceMs > 0) await copyKindLogs(state).catch(() => undefined);
  await new Engine(kind.engine).run(['stop', '-t', String(graceMs / 1000), container]);
}

/** Has kind delete the cluster that it made for this one, and no other that has taken its name. */
export async function deleteKindCluster(state: ClusterState): Promise<void> {
  if (state.kind && (await ownContainerOf(state.kind))) await runKind(state, state.kind, { verb: 'delete' });
}

/** Brings the log files of the servers up to date, or only that of the one named, if the node is running. */
export async function copyKindLogs(state: ClusterState, only?: string): Promise<void> {
  const { kind } = state;
  if (!kind?.container || !isRunning(state.processes['kube-apiserver'])) return;
  for (const server of serversOf(state).filter((each) => each === (only ?? each))) {
    // The container runtime puts a time, a stream and a flag before each line.
    const script = `cat $(ls -tr /var/log/pods/kube-system_${server}-*/*/*.log) | cut -d ' ' -f 4-`;
    const lines = await new Engine(kind.engine).run(['exec', kind.container, 'sh', '-c', script]);
    await writeFile(logFileOf(state, server), `${lines.join('\n')}\n`, { mode: 0o600 });
  }
}

async function createNode(state: ClusterState, options: FetchOptions): Promise<KindState> {
  // What a killed command has made by half is of no use.
  await deleteKindCluster(state);
  await findKind(state.settings.kwokctl, options);
  const kind: KindState = {
    name: networkName(state.name),
    engine: await chooseEngine(state.settings.kwokctl),
  };
  if (await containerOf(kind))
    throw new ClusterError(
      `kind already has a cluster "${kind.name}", which this one did not make. Delete it, or give this one another name`,
    );
  await assignPorts(state, ['kube-apiserver']);
  writeState(Object.assign(state, { kind }));

  await runKind(state, kind, { verb: 'create', config: kindConfigOf(state) }, options);
  kind.container = await containerOf(kind);
  writeState(state);
  const kubeconfig = kubeconfigOf(state);
  const { cluster, user } = await loadTarget({ kubeconfig });
  const own = singleKubeconfig(contextName(state.name), { ...cluster, 'disable-compression': true }, user);
  await writeFile(kubeconfig, emitYaml(own), { mode: 0o600 });

  kind.version = await connectTo({ kubeconfig })(async (connection) => {
    const client = { connection, signal: options.signal };
    await prepareRealNode(client, kind);
    return (await serverVersion(client)).replace(/^v/, '');
  });
  writeState(state);
  return kind;
}

async function untilReady(
  state: ClusterState,
  kind: KindState,
  signal: AbortSignal | undefined,
): Promise<void> {
  const waiting = new Set(serversOf(state));
  await connectTo({ kubeconfig: kubeconfigOf(state), requestTimeoutMs: 5000 })((connection) =>
    pollUntil(
      async () => {
        if (!isRunning(state.processes['kube-apiserver'])) throw new ClusterError("kind's node has stopped");
        if ((await connection.attempt({ method: 'GET', path: '/readyz' })).error) return false;
        for (const server of waiting)
          if (await isStaticPodReady(connection, kind, server)) waiting.delete(server);
        return waiting.size === 0;
      },
      { intervalMs: 250, timeoutMs: START_DEADLINE_MS, signal },
    ),
  );
  if (signal?.aborted) throw new ClusterError(INTERRUPTED);
  if (waiting.size > 0)
    throw new ClusterError(
      `in kind's node, ${[...waiting].join(', ')} did not become ready in ${START_DEADLINE_MS / 1000} s`,
    );
}

function serversOf({ settings }: ClusterState): Server[] {
  return serversAmong(enabledComponents(settings));
}

/** The node's container, unless it is gone or someone has made another of its name. While kind is at work, its id is not known. */
async function ownContainerOf(kind: KindState): Promise<string | undefined> {
  const container = await containerOf(kind);
  return container === (kind.container ?? container) ? container : undefined;
}

async function containerOf({ name, engine }: KindState): Promise<string | undefined> {
  const filter = `--filter=label=io.x-k8s.kind.cluster=${name}`;
  return (await new Engine(engine).run(['ps', '--all', '--quiet', '--no-trunc', filter]))[0];
}
