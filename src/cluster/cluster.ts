import { existsSync } from 'node:fs';
import { mkdir, rm, rmdir } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../errors.js';
import { deepMerge } from '../maps.js';
import type { FetchOptions } from './binaries.js';
import { isRunning, stopDaemon } from './daemon.js';
import { withLock } from './lock.js';
import {
  clusterFolder,
  type ClusterSettings,
  type ClusterState,
  type Component,
  COMPONENTS,
  enabledComponents,
  inWorkdir,
  readState,
  WORKDIR_ENTRIES,
  writeState,
} from './state.js';
import { checkKubeVersion, etcdShortcoming } from './versions.js';

/** Makes the cluster, or starts whatever of it is not running. `given` is laid over the settings that it has. */
export async function clusterUp(
  name: string,
  given: ClusterSettings,
  options: FetchOptions = {},
): Promise<ClusterState> {
  checkKubeVersion(given.kwokctl.kubeVersion);
  return withLock(clusterFolder(name), async () => {
    const earlier = readState(name);
    const state = earlier ?? (await createState(name, given));
    const before = structuredClone(state.settings);
    const wasRunning = COMPONENTS.filter((component) => isRunning(state.processes[component]));
    await adopt(state, given, options);
    // While it was away its clients have backed off, and would sleep for up to a minute more.
    if (!isRunning(state.processes['kube-apiserver']))
      await stopComponents(state, ['kube-controller-manager', 'kube-scheduler', 'run'], 0);
    const starting = enabledComponents(state.settings).filter(
      (component) => !isRunning(state.processes[component]),
    );
    if (starting.length === 0) return state;
    const { startComponents } = await import('./start.js');
    try {
      await startComponents(state, starting, options);
      const shortcoming = earlier ? undefined : etcdShortcoming(state.settings.kwokctl.etcdVersion);
      if (shortcoming) options.onProgress?.(`Note: ${shortcoming}.`);
      return state;
    } catch (error) {
      await stopComponents(state, starting, 0);
      // Settings that do not work must not stick, nor leave stopped what ran before.
      state.settings = before;
      if (earlier) writeState(state);
      else await removeFiles(state);
      const stopped = starting.filter((component) => wasRunning.includes(component));
      // If that fails too, the first cause is still the one to tell.
      if (stopped.length > 0 && isRunning(state.processes['kube-apiserver']))
        await startComponents(state, stopped, {}).catch(() => undefined);
      throw error;
    }
  });
}

/** Stops the processes and keeps the data. Says whether there was such a cluster. */
export function clusterStop(name: string): Promise<boolean> {
  return withLock(clusterFolder(name), async () => {
    const state = readState(name);
    if (!state) return false;
    await stopComponents(state, COMPONENTS, 10_000);
    writeState(state);
    return true;
  });
}

/** Stops the processes and deletes the data. Says whether there was such a cluster. */
export function clusterDown(name: string): Promise<boolean> {
  return withLock(clusterFolder(name), async () => {
    const state = readState(name);
    if (!state) return false;
    await stopComponents(state, COMPONENTS, 0);
    await removeFiles(state);
    return true;
  });
}

async function createState(name: string, given: ClusterSettings): Promise<ClusterState> {
  const settings = { kwok: {}, kwokctl: {}, componentsPatches: [] };
  const state: ClusterState = {
    version: 1,
    name,
    workdir: given.kwokctl.workdir ?? clusterFolder(name),
    settings,
    ports: {},
    processes: {},
  };
  const taken = WORKDIR_ENTRIES.find((entry) => existsSync(inWorkdir(state, entry)));
  if (taken)
    throw new InputError(
      `the workdir ${state.workdir} already holds "${taken}", which is not this cluster's. Choose another workdir`,
    );
  for (const folder of [clusterFolder(name), state.workdir])
    await mkdir(folder, { recursive: true, mode: 0o700 });
  writeState(state);
  return state;
}

/** `run` is restarted for new settings, which costs nothing. The control plane takes them only while it is stopped. */
async function adopt(
  state: ClusterState,
  given: ClusterSettings,
  { onWarning }: FetchOptions,
): Promise<void> {
  const { settings } = state;
  const simulation = {
    kwok: deepMerge(settings.kwok, given.kwok),
    ...(given.lifecycle && { lifecycle: asStored(given.lifecycle) }),
  };
  const controlPlane = {
    kwokctl: deepMerge(settings.kwokctl, given.kwokctl),
    componentsPatches:
      given.componentsPatches.length > 0 ? given.componentsPatches : settings.componentsPatches,
  };
  const changes = (part: object): boolean => !isDeepStrictEqual({ ...settings, ...part }, settings);

  if (changes(simulation)) await stopComponents(state, ['run'], 2000);
  // Its grace period follows the lease.
  if (simulation.kwok.nodeLeaseDurationSeconds !== settings.kwok.nodeLeaseDurationSeconds)
    await stopComponents(state, ['kube-controller-manager'], 0);
  const mustWait = changes(controlPlane) && isRunning(state.processes['kube-apiserver']);
  if (mustWait)
    onWarning?.(
      'the local cluster is running with other settings, and keeps them. Run "fake-nodes cluster stop" first to change them',
    );
  state.settings = { ...settings, ...simulation, ...(!mustWait && controlPlane) };
}

function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Only etcd has anything to save. The API server, asked nicely, would wait a minute for its watchers. */
async function stopComponents(
  state: ClusterState,
  components: readonly Component[],
  etcdGraceMs: number,
): Promise<void> {
  for (const component of components.toReversed()) {
    await stopDaemon(state.processes[component], component === 'etcd' ? etcdGraceMs : 0);
    state.processes[component] = undefined;
  }
}

async function removeFiles(state: ClusterState): Promise<void> {
  for (const entry of WORKDIR_ENTRIES)
    await rm(inWorkdir(state, entry), { recursive: true, force: true, maxRetries: 5 });
  // A workdir that the user chose may hold their files too.
  await rmdir(state.workdir).catch(() => undefined);
  await rm(clusterFolder(state.name), { recursive: true, force: true });
}
