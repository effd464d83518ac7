import type * as z from 'zod';
import { type AddonWord, addonWord } from '../config/addons.js';
import { API_VERSION } from '../config/fleet/schema.js';
import type { lifecycleSchema } from '../config/lifecycle-schema.js';
import { type Config, loadConfig } from '../config/load.js';
import { readSchedulerConfig } from '../config/scheduler.js';
import { InputError, at } from '../errors.js';
import { inlineDocument } from '../yaml/document.js';
import { oneOrListOf, type Rules, SWITCH, TEXT } from './option-rules.js';

/** The `spec` of a PodLifecycle. */
export type LifecycleDefinition = z.input<typeof lifecycleSchema>['spec'];

/** How the kubelet is played, beyond the lives of pods. */
export interface KubeletOptions {
  /** More of a cluster, like `--with`. All but `events`, `storage` and `stages` need a local cluster. */
  with?: AddonWord | AddonWord[];
  /** Run every pod, even where its node has no room for it. */
  admitAll?: boolean;
}

export const KUBELET_RULES: Rules<KubeletOptions> = { with: oneOrListOf(TEXT), admitAll: SWITCH };

interface Sources extends KubeletOptions {
  config?: string | string[];
  lifecycle?: LifecycleDefinition;
  schedulerConfig?: string;
  onWarning?: (message: string) => void;
}

/** The config that files and inline rules give together. The inline rules count as the last file. */
export async function configOf({
  config: files = [],
  lifecycle: spec,
  schedulerConfig,
  with: words,
  admitAll,
  onWarning,
}: Sources): Promise<Config> {
  if (![files].flat().every((file) => typeof file === 'string'))
    throw new InputError(
      'expected the path of a config file, or a list of such paths. Save a Scenario or another document in a file, and give its path',
    );
  const inline = spec
    ? [inlineDocument({ apiVersion: API_VERSION, kind: 'PodLifecycle', spec }, 'lifecycle')]
    : [];
  const config = await loadConfig([files].flat(), { inline });
  for (const warning of config.warnings) onWarning?.(warning);
  return {
    ...config,
    admitAll,
    with: words && at('with', () => [words].flat().map(addonWord)),
    ...(schedulerConfig !== undefined && { scheduler: await readSchedulerConfig(schedulerConfig) }),
  };
}
