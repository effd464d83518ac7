import type { TextMap } from '../api/object.js';
import { InputError } from '../errors.js';
import { mapValues } from '../maps.js';
import { packageFile } from '../package-files.js';
import { didYouMean, quote } from '../wording.js';
import { readDocuments } from '../yaml/document.js';

interface Machine {
  arch?: string;
  capacity: Record<string, string | number>;
}

export interface Presets {
  defaultCapacity: TextMap;
  find: (name: string) => { capacity: TextMap; labels: TextMap };
}

let loading: Promise<Presets> | undefined;

export function loadPresets(): Promise<Presets> {
  return (loading ??= readPresets());
}

async function readPresets(): Promise<Presets> {
  const [document] = await readDocuments(packageFile('templates', 'presets.yaml'));
  const data = document?.data as { default: Machine; machines: Record<string, Machine> };
  const machines = new Map(Object.entries(data.machines));
  return {
    defaultCapacity: mapValues(data.default.capacity, String),
    find(name) {
      const machine = machines.get(name);
      if (!machine) {
        const names = [...machines.keys()];
        throw new InputError(
          `unknown preset ${quote(name)}.${didYouMean(name, names)} There are: ${names.join(', ')}`,
        );
      }
      return {
        capacity: mapValues(machine.capacity, String),
        labels: { 'kubernetes.io/arch': String(machine.arch), 'node.kubernetes.io/instance-type': name },
      };
    },
  };
}
