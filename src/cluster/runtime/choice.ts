import which from 'which';
import {
  type Addon,
  ADDONS,
  type AddonWord,
  chooseAddons,
  needEndpoint,
  PORTABLE_ADDONS,
} from '../../config/addons.js';
import { ENGINES, type KwokctlOptions } from '../../config/kwok/schema.js';
import { InputError } from '../../errors.js';
import { message, option } from '../../message.js';
import type { FetchOptions } from '../binaries/binaries.js';
import { clusterCommand, type ClusterSettings, type ClusterState, isKind } from '../state.js';
import { isInContainers } from './addresses.js';

/** The settings for a new cluster: with an engine as its runtime, if none is named and only that can work here. */
export async function withRuntime(given: ClusterSettings, options: FetchOptions): Promise<ClusterSettings> {
  const { platform = process, onProgress, onWarning } = options;
  let { runtime } = given.kwokctl;
  if (!runtime && !(await import('../binaries/binaries.js')).mayFindServers(given.kwokctl, platform)) {
    runtime = ENGINES.find((engine) => which.sync(engine, { nothrow: true }));
    if (runtime)
      onProgress?.(
        `No Kubernetes servers can be fetched for ${platform.platform}/${platform.arch}, so the cluster runs in ${runtime}`,
      );
  }
  const settings = runtime ? { ...given, kwokctl: { ...given.kwokctl, runtime } } : given;
  if ((isInContainers(settings) || isKind(settings)) && platform.platform === 'win32')
    throw new InputError(
      "the local cluster does not run on Windows itself. Use WSL, where Docker Desktop's engine works too",
    );
  const unused = unusedBy(settings);
  if (unused.length > 0)
    onWarning?.(`the runtime is ${runtime ?? 'binary'}, which does not use ${unused.join(', ')}`);
  return settings;
}

function unusedBy(settings: ClusterSettings): string[] {
  const names = Object.keys(settings.kwokctl);
  if (isKind(settings))
    return names.filter((name) =>
      /^etcd|^(?!kind).*(Binary|Image)|^kube(Scheduler|ControllerManager)Port$/.test(name),
    );
  if (isInContainers(settings))
    return names.filter((name) => /^kind|^(?!kubectl|kubeBinaryPrefix).*Binary/.test(name));
  const hasVolumes = settings.componentsPatches.some(({ extraVolumes }) => extraVolumes?.length);
  return [...names.filter((name) => /^kind|Image/.test(name)), ...(hasVolumes ? ['extraVolumes'] : [])];
}

/** Refuses a change of runtime, since a cluster's certificates and versions are those of the runtime that made it. */
export function checkSameRuntime({ name, settings }: ClusterState, { runtime }: KwokctlOptions): void {
  const { runtime: own = 'binary' } = settings.kwokctl;
  if (runtime && runtime !== own)
    throw new InputError(`the local cluster "${name}" has the runtime ${own}, and keeps it`, {
      fix: message`For ${runtime}, run "${clusterCommand('down', name)}" first, or choose another with ${option('clusterName')}`,
    });
}

/** The addons that these words give such a cluster. `all` means all that can work in it. */
export function addonsFor(settings: ClusterSettings, words: AddonWord[]): Addon[] {
  if (!isInContainers(settings) && !isKind(settings)) return chooseAddons(words);
  const possible = isKind(settings) ? PORTABLE_ADDONS : ADDONS.filter((addon) => !needEndpoint([addon]));
  const refused = chooseAddons(words.filter((word) => word !== 'all')).filter(
    (addon) => !possible.includes(addon),
  );
  if (refused.length === 0) return chooseAddons(words, possible);
  throw new InputError(
    needEndpoint(refused)
      ? message`${option('with', refused.join())} needs the runtime binary: from a container, the API server cannot reach "run", which listens on this machine's loopback`
      : message`${option('with', refused.join())} cannot be used with the runtime kind: its real kube-proxy would route the made-up addresses`,
  );
}
