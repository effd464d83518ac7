import { existsSync } from 'node:fs';
import { mkdir, rm, rmdir } from 'node:fs/promises';
import { InputError } from '../errors.js';
import { stopBackgroundKubeletsAt } from './background-kubelet.js';
import { clusterFolder, inWorkdir, WORKDIR_ENTRIES } from './paths.js';
import { runtimeOf } from './runtime/runtime.js';
import { type ClusterSettings, type ClusterState, isKind, serverOf, writeState } from './state.js';

export async function createState(name: string, given: ClusterSettings): Promise<ClusterState> {
  const { runtime } = given.kwokctl;
  const settings = { kwok: {}, kwokctl: runtime ? { runtime } : {}, componentsPatches: [] };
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

/** Deletes a stopped cluster. Its folder goes last, since `cluster.json` says what else there is to remove. */
export async function removeCluster(state: ClusterState): Promise<void> {
  await stopBackgroundKubeletsAt(serverOf(state));
  if (isKind(state.settings)) await (await import('./runtime/kind/kind.js')).deleteKindCluster(state);
  else await (await runtimeOf(state)).close(state);
  for (const entry of WORKDIR_ENTRIES)
    await rm(inWorkdir(state, entry), { recursive: true, force: true, maxRetries: 5 });
  // A workdir that the user chose may hold their files too.
  await rmdir(state.workdir).catch(() => undefined);
  await rm(clusterFolder(state.name), { recursive: true, force: true });
}
