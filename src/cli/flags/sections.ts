import type { Command, Flag } from '../command.js';
import { shapeFlags } from './fleet.js';
import { kwokFlags } from './kubelet.js';
import { connectionFlags, localFlags, metricFlags, paceFlags } from './shared.js';

export interface FlagSection {
  title: string;
  flags: [name: string, flag: Flag<unknown>][];
}

/** The names of the flags that serve each purpose, in whichever command. */
const PURPOSES: Record<string, string[]> = {
  'Describing the fleet': ['config', 'name', ...Object.keys(shapeFlags), 'namespace'],
  'Running the controller': [
    'env',
    'ready',
    'write-kubeconfig',
    'webhook-port',
    'webhook-cert-dir',
    'no-webhooks',
  ],
  'What to measure': ['selector', ...Object.keys(metricFlags), 'metrics', 'pprof', 'pprof-dir'],
  'Checking the result': ['expect', 'baseline', 'tolerance', 'max-p99', 'min-rate'],
  Output: ['output', 'out', 'html', 'markdown', 'junit'],
  Speed: [...Object.keys(paceFlags), 'direct', 'shard'],
  'What is simulated': [...Object.keys(localFlags), 'run-all-pods', 'no-stages'],
  "kwok's settings": Object.keys(kwokFlags),
  'Safety checks': ['yes', 'allow'],
  'Choosing the cluster': Object.keys(connectionFlags),
};

/** A command with no more flags than this lists them all together. */
const FEW = 6;

/** A command's flags by purpose. Its common flags come first, with those whose purpose no other command shares. */
export function sectionsOf({ flags, common = [] }: Command): FlagSection[] {
  const shown = Object.entries(flags).filter(([, { hidden }]) => !hidden);
  if (shown.length <= FEW) return shown.length > 0 ? [{ title: 'Options', flags: shown }] : [];
  const withPurpose = new Set(Object.values(PURPOSES).flat());
  const first = new Set([...common, ...Object.keys(flags).filter((name) => !withPurpose.has(name))]);
  const pick = (names: string[]): FlagSection['flags'] =>
    names.flatMap((name) => shown.filter(([own]) => own === name));
  return [
    { title: 'Common options', flags: pick([...first]) },
    ...Object.entries(PURPOSES).map(([title, names]) => ({
      title,
      flags: pick(names.filter((name) => !first.has(name))),
    })),
  ].filter((section) => section.flags.length > 0);
}
