import { isDeepStrictEqual } from 'node:util';
import { kubeletArgs, kubeletDocuments } from '../config/kubelet-settings.js';
import { InputError } from '../errors.js';
import { deepMerge, fieldsOf, omit } from '../maps.js';
import { message, option } from '../message.js';
import { type Component, COMPONENTS } from './components/components.js';
import { isRunning } from './components/daemon.js';
import { addonsFor, checkSameRuntime } from './runtime/choice.js';
import {
  clusterCommand,
  type ClusterSettings,
  type ClusterState,
  isKind,
  type PlaySettings,
} from './state.js';

// How a local cluster's settings change. These functions only decide; `cluster.ts` stops and starts the components.

type Configured = Pick<ClusterState, 'settings' | 'plays' | 'isLarge'>;

/** The defaults of the switches. Stating a default is no change of settings. */
const DEFAULT_SWITCHES = {
  disableKubeScheduler: false,
  disableKubeControllerManager: false,
  kubeAuthorization: true,
  quietPull: false,
};

/** The cluster's own settings, with those of its plays laid over them. */
export function settingsInEffect({ settings, plays = {} }: Configured): ClusterSettings {
  return Object.values(plays).reduce<ClusterSettings>(
    (merged, { clusterWide, with: words, byFleet }) => ({
      ...{ ...merged, ...clusterWide },
      with: words ? addonsFor(settings, [...(merged.with ?? []), ...words]) : merged.with,
      byFleet: { ...merged.byFleet, ...byFleet },
    }),
    settings,
  );
}

/** `settings` with all that `asked` states laid over them. */
export function mergeSettings(settings: ClusterSettings, asked: Partial<ClusterSettings>): ClusterSettings {
  const { kwok = {}, kwokctl = {}, componentsPatches = [], with: words } = asked;
  const { lifecycle, stages, seed, admitAll, scheduler } = asked;
  return asStored({
    ...{ ...settings, ...asStored({ lifecycle, stages, seed, admitAll, scheduler }) },
    with: words ? addonsFor(settings, [...(settings.with ?? []), ...words]) : settings.with,
    kwok: deepMerge(settings.kwok, kwok),
    // The scheduler's config is stored by content, not by path. The runtime and securePort cannot change.
    kwokctl: omit(deepMerge(settings.kwokctl, omit(kwokctl, ['runtime', 'securePort'])), [
      'kubeSchedulerConfig',
    ]),
    componentsPatches: componentsPatches.length > 0 ? componentsPatches : settings.componentsPatches,
  });
}

/** The components that must restart to go from one set of settings to another. The rest take theirs only while stopped. */
export function outdatedComponents(...states: [Configured, Configured]): Component[] {
  const differ = (read: (settings: ClusterSettings) => unknown): boolean =>
    !isDeepStrictEqual(
      ...(states.map((state) => asStored([read(settingsInEffect(state))])) as [unknown, unknown]),
    );
  const isResized = Boolean(states[0].isLarge) !== Boolean(states[1].isLarge);
  const outdated: Partial<Record<Component, boolean>> = {
    // The controller manager's grace period follows the lease.
    'kube-controller-manager': isResized || differ(({ kwok }) => kwok.nodeLeaseDurationSeconds),
    'kube-scheduler': isResized || differ(({ scheduler }) => scheduler?.fields),
    run:
      isResized ||
      differ((settings) => [kubeletDocuments(settings), kubeletArgs(settings), settings.byFleet ?? {}]),
  };
  return COMPONENTS.filter((component) => outdated[component]);
}

/** Refuses settings that this cluster could not take now. */
export function checkChangeable(state: ClusterState, asked: ClusterSettings): void {
  const { name, workdir, settings, processes } = state;
  checkSameRuntime(state, asked.kwokctl);
  if ((asked.kwokctl.workdir ?? workdir) !== workdir)
    throw new InputError(`the local cluster "${name}" has the workdir ${workdir}, and keeps it`, {
      fix: message`Choose another cluster with ${option('clusterName')}`,
    });
  const { kwokctl, componentsPatches } = mergeSettings(settings, asked);
  const present = fieldsOf({
    ...DEFAULT_SWITCHES,
    kubeVersion: state.kind?.version,
    ...settings.kwokctl,
    ...settings,
  });
  const differing = Object.entries({ ...kwokctl, componentsPatches }).filter(
    ([key, value]) => !isDeepStrictEqual(value, present[key]),
  );
  if (differing.length > 0 && isKind(settings))
    throw fixedInKind(
      name,
      differing.map(([key]) => key),
    );
  if (differing.length > 0 && isRunning(processes['kube-apiserver']))
    throw new InputError(
      `the local cluster "${name}" is running with other settings: ${differing.map(([key]) => key).join(', ')}. To change them, first run "${clusterCommand('stop', name)}"`,
    );
}

/** The refusal to change these settings of a cluster in kind. */
export function fixedInKind(name: string, changed: string[]): InputError {
  return new InputError(
    `the local cluster "${name}" runs in kind, whose servers keep the settings that they were made with. To change ${changed.join(', ')}, first run "${clusterCommand('down', name)}"`,
  );
}

/** Refuses a play that would change the result of one that is under way, or have its own changed. */
export function checkPlaysAgree(
  plays: Record<string, PlaySettings>,
  fleet: string,
  play: PlaySettings,
): void {
  for (const [other, { process, clusterWide }] of Object.entries(plays)) {
    const [setting] = Object.keys({ ...clusterWide, ...play.clusterWide });
    const isSameFleet = other === fleet;
    if (process && (isSameFleet ? play.process : setting))
      throw new InputError(
        `the play of the fleet "${other}" is under way on this cluster${setting ? `, and ${CLUSTER_WIDE[setting] ?? setting} would hold for both` : ''}. Wait for its end, or use another cluster`,
      );
  }
}

const CLUSTER_WIDE: Record<string, string> = {
  stages: 'the Stages',
  scheduler: 'the scheduler config',
  lifecycle: 'the rules of a play with no nodes',
};

/** The value as it comes back from `cluster.json`: without the fields that are undefined. */
export function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
