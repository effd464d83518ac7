import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { TextMap } from '../../api/object.js';
import { ARCH_LABEL } from '../../api/platform.js';
import { InputError } from '../../errors.js';
import { didYouMean, quote } from '../../message.js';
import { packageFile } from '../../package-files.js';

export const DEFAULT_DISK = '100Gi';
export const DEFAULT_CAPACITY: TextMap = {
  cpu: '32',
  memory: '256Gi',
  'ephemeral-storage': DEFAULT_DISK,
  pods: '110',
};

export const INSTANCE_TYPE_LABEL = 'node.kubernetes.io/instance-type';

export type Cloud = 'aws' | 'gcp' | 'azure';

/** A cloud's type of machine. */
export interface Preset {
  name: string;
  cloud: Cloud;
  arch: string;
  /** The model of its GPUs, where a label names that. */
  accelerator?: string;
  capacity: TextMap;
  /** How many persistent volumes can be attached to it. */
  volumes: number;
}

interface Family {
  arch?: string;
  accelerator?: string;
  sizes: Record<string, number[]>;
  /** Volume limits, each under the most cores that have it. */
  volumes?: Record<string, number>;
}

/** The defaults of GKE, and of AKS with Azure CNI Overlay. */
const PODS = { gcp: 110, azure: 250 };

/** The volume limits of the machine families that state none of their own. */
const VOLUMES: Record<Cloud, Record<string, number>> = {
  aws: { 192: 26 },
  gcp: { 224: 127 },
  azure: { 2: 4, 4: 8, 8: 16, 104: 32 },
};

let presets: Preset[] | undefined;

export function allPresets(): Preset[] {
  return (presets ??= readPresets());
}

export function findPreset(name: string): Preset {
  const found = allPresets().find((preset) => preset.name === name);
  if (found) return found;
  const hint = didYouMean(
    name,
    allPresets().map((preset) => preset.name),
  );
  throw new InputError(`unknown preset ${quote(name)}.${hint} "fake-nodes config presets" lists them`);
}

/** The machine type that a node's labels name, if it is a preset. */
export function presetNamedIn(labels: TextMap = {}): Preset | undefined {
  const type = labels[INSTANCE_TYPE_LABEL];
  return type === undefined ? undefined : allPresets().find(({ name }) => name === type);
}

export function labelsOfPreset({ name, arch }: Preset): TextMap {
  return { [ARCH_LABEL]: arch, [INSTANCE_TYPE_LABEL]: name };
}

function readPresets(): Preset[] {
  const clouds = parse(readFileSync(packageFile('templates', 'presets.yaml'), 'utf8')) as Record<
    Cloud,
    Record<string, Family>
  >;
  return (Object.keys(clouds) as Cloud[]).flatMap((cloud) =>
    Object.entries(clouds[cloud]).flatMap(
      ([family, { arch = 'amd64', accelerator, sizes, volumes: limits = VOLUMES[cloud] }]) =>
        Object.entries(sizes).map(([size, [cpu, memory, ...rest]]) => {
          const [pods, gpus] = cloud === 'aws' ? rest : [PODS[cloud], ...rest];
          const capacity = {
            cpu: String(cpu),
            memory: `${String(memory)}Gi`,
            pods: String(pods),
            ...(gpus && { 'nvidia.com/gpu': String(gpus) }),
          };
          const [, volumes = 0] =
            Object.entries(limits).find(([cores]) => Number(cpu) <= Number(cores)) ?? [];
          return { name: family.replace('*', size), cloud, arch, accelerator, capacity, volumes };
        }),
    ),
  );
}
