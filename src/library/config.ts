import type * as z from 'zod';
import { API_VERSION } from '../config/fleet-schema.js';
import type { lifecycleSchema } from '../config/lifecycle-schema.js';
import { type Config, loadConfig } from '../config/load.js';
import { readSchedulerConfig } from '../config/scheduler.js';
import { inlineDocument } from '../yaml/document.js';

/** The `spec` of a PodLifecycle. */
export type LifecycleDefinition = z.input<typeof lifecycleSchema>['spec'];

interface Sources {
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
  onWarning,
}: Sources): Promise<Config> {
  const inline = spec
    ? [inlineDocument({ apiVersion: API_VERSION, kind: 'PodLifecycle', spec }, 'lifecycle')]
    : [];
  const config = await loadConfig([files].flat(), { inline });
  for (const warning of config.warnings) onWarning?.(warning);
  return schedulerConfig === undefined
    ? config
    : { ...config, scheduler: await readSchedulerConfig(schedulerConfig) };
}
