import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { AddonWord } from '../config/addons.js';
import type { KubeletSettings, PodSettings } from '../config/kubelet-settings.js';
import type { EngineName, KwokctlOptions } from '../config/kwok/schema.js';
import type { Config } from '../config/load.js';
import { codeOf, InputError } from '../errors.js';
import type { Target } from '../kube/config/kubeconfig.js';
import { filterEntries, parseFields } from '../maps.js';
import { didYouMean } from '../message.js';
import { stateFolder, writeRecord } from '../state-folder.js';
import type { Component } from './components/components.js';
import { type Daemon, daemonSchema, isRunning } from './components/daemon.js';
import { clusterFolder } from './paths.js';

export const DEFAULT_CLUSTER = 'default';

export type ClusterSettings = KubeletSettings & Pick<Config, 'kwokctl' | 'componentsPatches' | 'scheduler'>;

/** The settings that a play has brought. They go when its fleet is deleted, or when its process ends. */
export interface PlaySettings {
  /** The process of the play. Absent if the play keeps its fleet. */
  process?: string;
  byFleet: Record<string, PodSettings>;
  with?: AddonWord[];
  /** What cannot be confined to a fleet. No other play may run beside one that has any. */
  clusterWide: Partial<ClusterSettings>;
}

/** What `cluster.json` holds. Later releases must go on reading version 1. */
export interface ClusterState {
  version: 1;
  name: string;
  /** Where the cluster's data is. */
  workdir: string;
  settings: ClusterSettings;
  /** The settings of plays, by the name of each play's fleet. `settingsInEffect` lays them over the cluster's own. */
  plays?: Record<string, PlaySettings>;
  /** Whether it has the settings for many nodes, which `size.ts` holds. */
  isLarge?: boolean;
  /** The identities of the processes that have asked for those settings, and may still be adding nodes. */
  grownBy?: string[];
  /** The identities of the processes that have paused the scheduler and the controller manager. */
  pausedBy?: string[];
  ports: Partial<Record<Component | 'etcd-peer' | 'kubelet', number>>;
  processes: Partial<Record<Component, Daemon>>;
  kubectl?: string;
  /** Whether the container engine may hold anything of this cluster. Until it does, removing the cluster needs no engine. */
  hasNetwork?: boolean;
  /** Present from just before kind is asked to make the cluster. */
  kind?: KindState;
}

export interface KindState {
  /** The name by which kind knows the cluster. */
  name: string;
  engine: EngineName;
  /** The id of the node's container, once kind has made it. */
  container?: string;
  /** The version of Kubernetes in the node's image. Present once the node is prepared. */
  version?: string;
}

const anyFields = z.looseObject({});
const stateSchema = z.object({
  version: z.literal(1),
  name: z.string(),
  workdir: z.string().min(1),
  settings: z.object({ kwok: anyFields, kwokctl: anyFields, componentsPatches: z.array(anyFields) }),
  ports: z.record(z.string(), z.number()),
  processes: z.record(z.string(), daemonSchema),
});

export function readState(name: string): ClusterState | undefined {
  const file = join(clusterFolder(name), 'cluster.json');
  if (!existsSync(file)) return undefined;
  const state = parseFields(readFileSync(file, 'utf8'));
  if (Number(state.version) > 1)
    throw new InputError(`${file} was written by a newer fake-nodes. Upgrade to use this cluster`);
  if (!stateSchema.safeParse(state).success)
    throw new InputError(`${file} is damaged. Stop the cluster's processes and delete its folder`);
  return state as unknown as ClusterState;
}

export function requireState(name: string): ClusterState {
  const state = readState(name);
  if (state) return state;
  const advice = didYouMean(name, clusterNames()) || ` Start it with: ${clusterCommand('up', name)}`;
  throw new InputError(`there is no local cluster "${name}".${advice}`, { code: 'no-cluster' });
}

/** A whole command for this cluster, which users of the CLI and of the library can both paste into a shell. */
export function clusterCommand(words: string, name: string): string {
  return `fake-nodes cluster ${words}${name === DEFAULT_CLUSTER ? '' : ` --cluster ${name}`}`;
}

export function writeState(state: ClusterState): void {
  writeRecord(join(clusterFolder(state.name), 'cluster.json'), JSON.stringify(state, undefined, 2));
}

/** As `readState`, but undefined for a damaged cluster, which is no reason to fail a command on another. */
export function tryReadState(name: string): ClusterState | undefined {
  try {
    return readState(name);
  } catch (error) {
    if (error instanceof InputError || codeOf(error)) return undefined;
    throw error;
  }
}

export function clusterNames(): string[] {
  const folder = stateFolder('clusters');
  return existsSync(folder)
    ? readdirSync(folder).filter((name) => existsSync(join(folder, name, 'cluster.json')))
    : [];
}

/** The options for a temporary cluster. The folder and ports belong to the user's own, and it is to have no real node. */
export function forTemporaryCluster(kwokctl: KwokctlOptions): KwokctlOptions {
  return filterEntries<unknown>(
    kwokctl,
    (key) => !/^workdir$|Port$|^kind/.test(key) && !(key === 'runtime' && isKind({ kwokctl })),
  );
}

/** Whether the cluster runs in kind, and so has a real node. */
export function isKind({ kwokctl }: Pick<ClusterSettings, 'kwokctl'>): boolean {
  return kwokctl.runtime?.startsWith('kind') ?? false;
}

export function contextName(name: string): string {
  return `fake-nodes-${name}`;
}

export function serverOf({ ports }: ClusterState): string {
  return `https://127.0.0.1:${String(ports['kube-apiserver'])}`;
}

/** The running local cluster that a kubeconfig points to, if it points to one. */
export function localClusterAt({ server }: Target): ClusterState | undefined {
  return clusterNames()
    .map(tryReadState)
    .find(
      (state) => state && serverOf(state) === server.origin && isRunning(state.processes['kube-apiserver']),
    );
}

/** As `localClusterAt`, but not for a cluster in kind. Any other has no real node, and servers whose files and processes are ours. */
export function simulatedClusterAt(target: Target): ClusterState | undefined {
  const cluster = localClusterAt(target);
  return cluster && !isKind(cluster.settings) ? cluster : undefined;
}
