import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../errors.js';
import { filterEntries } from '../maps.js';
import { findProcess, identityOfProcess } from '../processes.js';
import { recordTemporary } from '../temporary.js';
import type { FetchOptions } from './binaries/binaries.js';
import { type Component, COMPONENTS, isPaused, PAUSABLE, wantedComponents } from './components/components.js';
import { isRunning } from './components/daemon.js';
import { ETCD_GRACE_MS, stopComponents } from './components/stop.js';
import { createState, removeCluster } from './folder.js';
import { withClusterLock } from './lock.js';
import { withRuntime } from './runtime/choice.js';
import { schedulerOf } from './scheduler/config.js';
import {
  asStored,
  checkChangeable,
  checkPlaysAgree,
  fixedInKind,
  mergeSettings,
  outdatedComponents,
  settingsInEffect,
} from './settings.js';
import { rollBack } from './snapshot/backup.js';
import {
  type ClusterSettings,
  type ClusterState,
  isKind,
  type PlaySettings,
  readState,
  requireState,
  writeState,
} from './state.js';
import { checkKubeVersion } from './versions.js';

const NO_PLAIN_PORT =
  'securePort: false cannot be used: since Kubernetes 1.20 the API server has no port without TLS, and a proxy would let anyone on this machine be its admin. Remove the field';

/** Makes the cluster, or starts whatever of it is not running. `asked` is laid over the settings that it has. */
export async function clusterUp(
  name: string,
  asked: ClusterSettings,
  options: FetchOptions = {},
): Promise<ClusterState> {
  checkKubeVersion(asked.kwokctl.kubeVersion);
  if (asked.kwokctl.securePort === false) throw new InputError(NO_PLAIN_PORT);
  const given = { ...asked, scheduler: await schedulerOf(asked) };
  return withClusterLock(name, options, async () => {
    const state = readState(name);
    if (!state) return createCluster(name, given, options);
    // What the runtime can never do is refused first, or the advice would be to make the cluster again.
    await checkRuntime(mergeSettings(state.settings, given));
    checkChangeable(state, given);
    return reconfigureCluster(state, given, {}, options);
  });
}

/** Changes a cluster that exists. `plays` adds the settings of plays, or with undefined takes them away. */
export function clusterReconfigure(
  name: string,
  asked: Partial<ClusterSettings>,
  plays: Record<string, PlaySettings | undefined> = {},
): Promise<ClusterState> {
  return withClusterLock(name, {}, () => reconfigureCluster(requireState(name), asked, { plays }, {}));
}

/** Gives a cluster the settings for many nodes. It takes them back only if no other live process has asked for them. */
export function clusterSetLarge(name: string, isLarge: boolean): Promise<ClusterState> {
  return withClusterLock(name, {}, () => {
    const state = requireState(name);
    const isOtherLive = (identity: string): boolean =>
      ![process.pid, 'ended', 'unknown'].includes(findProcess(identity));
    state.grownBy = [
      ...(state.grownBy?.filter(isOtherLive) ?? []),
      ...(isLarge ? [identityOfProcess()] : []),
    ];
    writeState(state);
    const next = state.grownBy.length > 0;
    return next === Boolean(state.isLarge)
      ? Promise.resolve(state)
      : reconfigureCluster(state, {}, { isLarge: next }, {});
  });
}

/** Stops the scheduler and the controller manager until the function that it returns is called, or this process ends. */
export async function pauseControllers(name: string): Promise<() => Promise<void>> {
  const pauser = identityOfProcess();
  const forget = recordTemporary({ settingsOn: name });
  await withClusterLock(name, {}, async () => {
    const state = requireState(name);
    state.pausedBy = [...(isPaused(state) ? (state.pausedBy ?? []) : []), pauser];
    await stopComponents(state, PAUSABLE, 0);
    writeState(state);
  });
  return () =>
    withClusterLock(name, {}, async () => {
      const state = readState(name);
      if (!state?.pausedBy?.includes(pauser)) return;
      state.pausedBy.splice(state.pausedBy.indexOf(pauser), 1);
      writeState(state);
      if (isRunning(state.processes['kube-apiserver'])) await startCluster(state, {});
    }).then(forget);
}

/** Takes back the settings of plays, and the pauses, whose process has ended. A stopped cluster drops them when it starts. */
export function dropTemporarySettings(name: string): Promise<void> {
  return withClusterLock(name, {}, async () => {
    const state = readState(name);
    if (state && isRunning(state.processes['kube-apiserver'])) await reconfigureCluster(state, {}, {}, {});
  });
}

async function createCluster(
  name: string,
  asked: ClusterSettings,
  options: FetchOptions,
): Promise<ClusterState> {
  const given = await withRuntime(asked, options);
  const settings = mergeSettings(
    { kwok: {}, kwokctl: { runtime: given.kwokctl.runtime }, componentsPatches: [] },
    given,
  );
  await checkRuntime(settings);
  await checkScheduler({ name, settings }, options);
  const state = { ...(await createState(name, given)), settings };
  try {
    return await startCluster(state, options);
  } catch (error) {
    await removeCluster(state);
    throw error;
  }
}

async function reconfigureCluster(
  state: ClusterState,
  asked: Partial<ClusterSettings>,
  changes: { plays?: Record<string, PlaySettings | undefined>; isLarge?: boolean },
  options: FetchOptions,
): Promise<ClusterState> {
  const { name, settings, plays = {}, isLarge } = state;
  const live = filterEntries(plays, (_, { process }) => !process || findProcess(process) !== 'ended');
  for (const [fleet, play] of Object.entries(changes.plays ?? {}))
    if (play) checkPlaysAgree(live, fleet, play);
  const next = {
    settings: mergeSettings(settings, asked),
    plays: asStored({ ...live, ...changes.plays }) as typeof plays,
    isLarge: changes.isLarge ?? isLarge,
  };
  const outdated = outdatedComponents(state, next);
  if (outdated.length > 0) await checkRuntime(settingsInEffect(next));
  if (isKind(settings) && outdated.includes('kube-controller-manager'))
    throw fixedInKind(name, ['nodeLeaseDurationSeconds']);
  if (outdated.includes('kube-scheduler'))
    await checkScheduler({ name, settings: settingsInEffect(next) }, options);
  warnOfLostStages(settings, asked, options);

  await rollBack(state);
  const wasRunning = COMPONENTS.filter((component) => isRunning(state.processes[component]));
  await stopComponents(state, outdated, 0);
  try {
    await startCluster(Object.assign(state, next), options);
    if (!isDeepStrictEqual(next, { settings, plays, isLarge })) writeState(state);
    return state;
  } catch (error) {
    // Settings that do not work must not stick, nor leave stopped what ran before.
    writeState(Object.assign(state, { settings, plays, isLarge }));
    const stopped = wasRunning.filter((component) => !isRunning(state.processes[component]));
    // If the restart fails too, the first error is still the one to report.
    if (isRunning(state.processes['kube-apiserver'])) await start(state, stopped, {}).catch(() => undefined);
    throw error;
  }
}

/** Starts the components that are not running. If one fails, it stops them all again. */
async function startCluster(state: ClusterState, options: FetchOptions): Promise<ClusterState> {
  // A pause ends with its process or with the API server. One that stayed in the record could not be told from a live one on another machine.
  if (state.pausedBy && !(isPaused(state) && isRunning(state.processes['kube-apiserver']))) {
    delete state.pausedBy;
    writeState(state);
  }
  // While the API server was away its clients have backed off, and would sleep for up to a minute more.
  if (!isRunning(state.processes['kube-apiserver']))
    await stopComponents(state, ['kube-controller-manager', 'kube-scheduler', 'run'], 0);
  const starting = wantedComponents(state).filter((component) => !isRunning(state.processes[component]));
  await start(state, starting, options).catch(async (error: unknown) => {
    await stopComponents(state, starting, 0);
    throw error;
  });
  return state;
}

/** Loads the code that starts components only when needed, since most commands find the cluster running. */
async function start(state: ClusterState, components: Component[], options: FetchOptions): Promise<void> {
  if (components.length > 0)
    await (await import('./components/start.js')).startComponents(state, components, options);
}

async function checkRuntime(settings: ClusterSettings): Promise<void> {
  if (isKind(settings)) (await import('./runtime/kind/config.js')).checkKindSettings(settings);
}

async function checkScheduler(
  cluster: Pick<ClusterState, 'name' | 'settings'>,
  options: FetchOptions,
): Promise<void> {
  const { scheduler } = cluster.settings;
  if (scheduler)
    await (await import('./scheduler/check.js')).checkSchedulerConfig(scheduler, cluster, options);
}

function warnOfLostStages(
  { stages = [] }: ClusterSettings,
  asked: Partial<ClusterSettings>,
  { onWarning }: FetchOptions,
): void {
  const kept = new Set(asked.stages?.map(({ metadata }) => metadata.name));
  const lost = stages.map(({ metadata }) => metadata.name).filter((name) => !kept.has(name));
  if (kept.size > 0 && lost.length > 0)
    onWarning?.(
      `these Stages replace all earlier ones, so the local cluster no longer has ${lost.join(', ')}`,
    );
}

/** Stops the processes and keeps the data. */
export function clusterStop(name: string): Promise<void> {
  return withClusterLock(name, {}, async () => {
    const state = requireState(name);
    await stopComponents(state, COMPONENTS, ETCD_GRACE_MS);
    writeState(state);
  });
}

/** Stops the processes and deletes the data. Returns whether there was such a cluster. */
export function clusterDown(name: string): Promise<boolean> {
  return withClusterLock(name, {}, async () => {
    const state = readState(name);
    if (!state) return false;
    await stopComponents(state, COMPONENTS, 0);
    await removeCluster(state);
    return true;
  });
}

/** Runs `work` with a new cluster whose name starts with `prefix`, and deletes it however this process ends. */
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
