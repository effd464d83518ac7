import { type AddonWord, addonWord } from '../config/addons.js';
import { API_VERSION } from '../config/fleet/schema.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import { type Config, loadConfig } from '../config/load.js';
import { readSchedulerConfig } from '../config/scheduler.js';
import { InputError } from '../errors.js';
import type { Warn } from '../message.js';
import { inlineDocument, type SourceDocument } from '../yaml/document.js';
import type { LifecycleDefinition } from './definitions.js';
import * as rules from './option-rules.js';

/** The kubelet's settings, other than the lifecycle of pods. */
export interface KubeletOptions {
  /** More of a cluster, like `--with`. All but `events`, `storage` and `stages` need a local cluster. */
  with?: AddonWord | AddonWord[];
  /** Run every pod, even where its node has no room for it. */
  admitAll?: boolean;
}

export interface ConfigOptions {
  /** Files with `PodLifecycle`, `Stage` and `KwokConfiguration` documents, and for a local cluster `KwokctlConfiguration`. */
  config?: string | string[];
  /** How pods start, run and end. These rules come before those of the files. */
  lifecycle?: LifecycleDefinition;
}

export const KUBELET_RULES = { with: rules.oneOrListOf(rules.textOf(addonWord)), admitAll: rules.SWITCH };
export const CONFIG_RULES = { config: rules.oneOrListOf(rules.textOf(String)), lifecycle: rules.OBJECT };

interface Sources extends Pick<KubeletSettings, 'with' | 'admitAll'> {
  config?: string[];
  lifecycle?: LifecycleDefinition;
  /** Documents that a program has built. They come after the files. */
  documents?: SourceDocument[];
  schedulerConfig?: string;
  onWarning?: Warn;
}

/** The config that files and inline rules give together. The inline rules count as the last file. */
export async function configOf(sources: Sources): Promise<Config> {
  const { config: files = [], lifecycle: spec, schedulerConfig, admitAll, onWarning } = sources;
  if (!files.every((file) => typeof file === 'string'))
    throw new InputError('expected the path of a config file, or a list of such paths');
  const inline = spec
    ? [inlineDocument({ apiVersion: API_VERSION, kind: 'PodLifecycle', spec }, 'lifecycle')]
    : [];
  const config = await loadConfig(files, { inline: [...(sources.documents ?? []), ...inline] });
  for (const warning of config.warnings) onWarning?.(warning);
  return {
    ...config,
    admitAll,
    with: sources.with,
    ...(schedulerConfig !== undefined && { scheduler: await readSchedulerConfig(schedulerConfig) }),
  };
}
