import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../errors.js';
import { fieldsOf } from '../fields.js';
import { deepMerge, omit } from '../maps.js';
import { recordTemporary } from '../temporary.js';
import type { FetchOptions } from './binaries/binaries.js';
import { isRunning } from './components/daemon.js';
import { ETCD_GRACE_MS, stopComponents } from './components/stop.js';
import { createState, removeCluster } from './folder.js';
import { withClusterLock } from './lock.js';
import { checkSameRuntime, addonsFor, withRuntime } from './runtime/choice.js';
import { schedulerOf } from './scheduler/config.js';
import { rollBack } from './snapshot/backup.js';
import {
  type ClusterSettings,
  type ClusterState,
  COMPONENTS,
  DEFAULT_CLUSTER,
  enabledComponents,
  readState,
  requireState,
  writeState,
} from './state.js';
import { checkKubeVersion } from './versions.js';

/** To state one of these is no change. */
const DEFAULT_SWITCHES = {
  disableKubeScheduler: false,
  disableKubeControllerManager: false,
  kubeAuthorization: true,
  quietPull: false,
};

const NO_PLAIN_PORT =
  'securePort: false cannot be used: since Kubernetes 1.20 the API server has no port without TLS, and a proxy would let anyone on this machine be its admin. Remove the field';

/**
 * Makes the cluster, or starts whatever of it is not running. `asked` is laid over the settings that it has.
 *
 */
export async function clusterUp(
  name: string,
  asked: ClusterSettings,
  options: FetchOptions = {},
): Promise<ClusterState> {
  checkKubeVersion(asked.kwokctl.kubeVersion);
  if (asked.kwokctl.securePort === false) throw new InputError(NO_PLAIN_PORT);
  return withClusterLock(name, options, async () => {
    const earlier = readState(name);
    if (earlier) checkChangeable(earlier, asked);
    const given = earlier ? asked : await withRuntime(asked, options);
    const words = given.with && [...(earlier?.settings.with ?? []), ...given.with];
    const addons = words && addonsFor(earlier?.settings ?? given, words);
    const scheduler = await newSchedulerConfig(name, earlier, given, options);
    const state = earlier ?? (await createState(name, given));
    await rollBack(state);
    const before = structuredClone(state.settings);
    const wasRunning = COMPONENTS.filter((component) => isRunning(state.processes[component]));
    await adopt(state, { ...given, scheduler, with: addons }, options);
    // While it was away its clients have backed off, and would sleep for up to a minute more.
    if (!isRunning(state.processes['kube-apiserver']))
      await stopComponents(state, ['kube-controller-manager', 'kube-scheduler', 'run'], 0);
    const starting = enabledComponents(state.settings).filter(
      (component) => !isRunning(state.processes[component]),
    );
    if (starting.length === 0) return state;
    const { startComponents } = await import('./components/start.js');
    try {
      await startComponents(state, starting, options);

      return state;
    } catch (error) {
      await stopComponents(state, starting, 0);
      // Settings that do not work must not stick, nor leave stopped what ran before.
      state.settings = before;
      if (earlier) writeState(state);
      else await removeCluster(state);
      const stopped = starting.filter((component) => wasRunning.includes(component));
      // If that fails too, the first cause is still the one to tell.
      if (stopped.length > 0 && isRunning(state.processes['kube-apiserver']))
        await startComponents(state, stopped, {}).catch(() => undefined);
      throw error;
    }
  });
}

/** Stops the processes and keeps the data. */
export function clusterStop(name: string): Promise<void> {
  return withClusterLock(name, {}, async () => {
    const state = requireState(name);
    await stopComponents(state, COMPONENTS, ETCD_GRACE_MS);
    writeState(state);
  });
}

/** Stops the processes and deletes the data. Says whether there was such a cluster. */
export function clusterDown(name: string): Promise<boolean> {
  return withClusterLock(name, {}, async () => {
    const state = readState(name);
    if (!state) return false;
    await stopComponents(state, COMPONENTS, 0);
    await removeCluster(state);
    return true;
  });
}

/** Gives `work` a new cluster whose name starts with `prefix`, and deletes it however this process ends. */
export async function withTemporaryCluster<T>(
  prefix: string,
  settings: ClusterSettings,
  options: FetchOptions,
  work: (cluster: ClusterState) => Promise<T>,
): Promise<T> {
  const name = `${prefix}-${randomUUID().slice(0, 8)}`;
  const forget = recordTemporary({ cluster: name });
  try {
    return await work(await clusterUp(name, settings, options));
  } finally {
    await clusterDown(name);
    forget();
  }
}

/** Refuses settings that this cluster could not take now. */
function checkChangeable(state: ClusterState, asked: ClusterSettings): void {
  const { name, workdir, settings, processes } = state;
  checkSameRuntime(state, asked.kwokctl);
  if ((asked.kwokctl.workdir ?? workdir) !== workdir)
    throw new InputError(
      `the local cluster "${name}" has the workdir ${workdir}, and keeps it. Name another cluster with --cluster`,
    );
  const { kwokctl, componentsPatches } = controlPlaneOf(settings, asked);

  const differing = Object.entries(asStored({ ...kwokctl, componentsPatches })).filter(
    ([key, value]) =>
      !isDeepStrictEqual(value, fieldsOf({ ...DEFAULT_SWITCHES, ...settings.kwokctl, ...settings })[key]),
  );
  if (differing.length > 0 && isRunning(processes['kube-apiserver']))
    throw new InputError(
      `the local cluster "${name}" is running with other settings: ${differing.map(([key]) => key).join(', ')}. To change them, first run "fake-nodes cluster stop${name === DEFAULT_CLUSTER ? '' : ` --cluster ${name}`}"`,
    );
}

/** The scheduler's config, checked, if it is to change. */
async function newSchedulerConfig(
  name: string,
  earlier: ClusterState | undefined,
  given: ClusterSettings,
  options: FetchOptions,
): Promise<ClusterSettings['scheduler']> {
  const scheduler = await schedulerOf(given);
  const has = earlier?.settings ?? given;
  if (scheduler === undefined || isDeepStrictEqual(scheduler?.fields, earlier?.settings.scheduler?.fields))
    return undefined;
  const settings = { ...has, ...controlPlaneOf(has, given) };
  if (scheduler)
    await (await import('./scheduler/check.js')).checkSchedulerConfig(scheduler, { name, settings }, options);
  return scheduler;
}

/** `run` and the scheduler are restarted for new settings, which costs little. The rest takes them only while it is stopped. */
async function adopt(
  state: ClusterState,
  given: ClusterSettings,
  { onWarning }: FetchOptions,
): Promise<void> {
  const { settings } = state;
  const kubelet = {
    kwok: deepMerge(settings.kwok, given.kwok),
    ...(given.lifecycle && { lifecycle: asStored(given.lifecycle) }),
    ...(given.stages && { stages: asStored(given.stages) }),
    ...(given.seed !== undefined && { seed: given.seed }),
    ...(given.admitAll !== undefined && { admitAll: given.admitAll }),
    ...(given.with && { with: given.with }),
  };

  const kept = new Set(given.stages?.map(({ metadata }) => metadata.name));
  const lost = settings.stages?.map(({ metadata }) => metadata.name).filter((name) => !kept.has(name)) ?? [];
  if (kept.size > 0 && lost.length > 0)
    onWarning?.(
      `these Stages replace all earlier ones, so the local cluster no longer has ${lost.join(', ')}`,
    );

  if (!isDeepStrictEqual({ ...settings, ...kubelet }, settings)) await stopComponents(state, ['run'], 2000);

  // Its grace period follows the lease.
  if (kubelet.kwok.nodeLeaseDurationSeconds !== settings.kwok.nodeLeaseDurationSeconds)
    await stopComponents(state, ['kube-controller-manager'], 0);
  state.settings = { ...settings, ...kubelet, ...controlPlaneOf(settings, given) };
  if (given.scheduler === undefined) return;
  await stopComponents(state, ['kube-scheduler'], 0);
  state.settings.scheduler = given.scheduler ?? undefined;
}

function controlPlaneOf(
  settings: ClusterSettings,
  given: ClusterSettings,
): Pick<ClusterSettings, 'kwokctl' | 'componentsPatches'> {
  // Of the scheduler's file, what it holds is kept. The other two cannot change.
  const kwokctl = deepMerge(
    settings.kwokctl,
    omit(given.kwokctl, ['kubeSchedulerConfig', 'runtime', 'securePort']),
  );
  delete kwokctl.kubeSchedulerConfig;
  return {
    kwokctl,
    componentsPatches:
      given.componentsPatches.length > 0 ? given.componentsPatches : settings.componentsPatches,
  };
}

function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
