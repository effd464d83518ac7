import type { Fields } from '../maps.js';
import type { StageDocument } from '../stages/compile/schema.js';
import { serialize } from '../yaml/serialize.js';
import { chooseAddons, type AddonWord } from './addons.js';
import { API_VERSION } from './fleet/schema.js';
import { KWOK_API_VERSION } from './kwok/kwok.js';
import type { KwokOptions } from './kwok/schema.js';
import type { Lifecycle } from './lifecycle-schema.js';

/** The kubelet's settings: all that `run` takes from flags, files, the library or a local cluster. */
export interface KubeletSettings {
  kwok: KwokOptions;
  lifecycle?: Lifecycle;
  stages?: StageDocument[];
  /** The seed of the random choices of Stages. */
  seed?: number;
  /** Run every pod, even where its node has no room for it. */
  admitAll?: boolean;
  with?: AddonWord[];
  /** Settings that replace the above for the pods of certain fleets, and for all pods on their nodes. */
  byFleet?: Record<string, PodSettings>;
}

export type PodSettings = Pick<KubeletSettings, 'lifecycle' | 'admitAll'>;

/** The documents that give these settings again when they are loaded. */
export function kubeletDocuments({ kwok, lifecycle, stages = [] }: KubeletSettings): Fields[] {
  return [
    ...(lifecycle ? [{ apiVersion: API_VERSION, kind: 'PodLifecycle', spec: lifecycle }] : []),
    ...stages.map((stage) => ({ ...stage })),
    { apiVersion: KWOK_API_VERSION, kind: 'KwokConfiguration', options: kwok },
  ];
}

/** The text of the file by which the settings reach a `run` in another process. */
export function kubeletFile(config: KubeletSettings): string {
  return [...serialize(kubeletDocuments(config), 'yaml')].join('');
}

/** The flags that go with that file. */
export function kubeletArgs(config: KubeletSettings): string[] {
  const { admitAll, with: words = [], seed } = config;
  return [
    ...(admitAll ? ['--admit-all'] : []),
    ...(words.length > 0 ? [`--with=${words.join()}`] : []),
    ...(seed && hasStages(config) ? [`--seed=${seed}`] : []),
  ];
}

/** Whether `run` takes Stages from the cluster too. */
export function followsStages({ kwok, with: words }: KubeletSettings): boolean {
  return kwok.enableCRDs?.includes('Stage') === true || chooseAddons(words).includes('stages');
}

/** Whether `run` runs any Stages, of files or of the cluster. */
export function hasStages(config: KubeletSettings): boolean {
  return Boolean(config.stages?.length) || followsStages(config);
}

/** Whether `run` has to watch Secrets and ConfigMaps, and so needs the permission. */
export function watchesMounts({ lifecycle, byFleet = {} }: KubeletSettings): boolean {
  return [{ lifecycle }, ...Object.values(byFleet)].some((own) =>
    own.lifecycle?.rules.some(({ requireMounts }) => requireMounts),
  );
}
