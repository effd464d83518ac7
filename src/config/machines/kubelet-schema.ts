import * as z from 'zod';
import { parseQuantity } from '../../api/quantity.js';
import { InputError } from '../../errors.js';
import { nearest, quote } from '../../message.js';
import { checkedBy, oneOf, percentage, truth, wholeNumber } from '../../yaml/scalars.js';
import { scalar, textMap } from '../../yaml/schema.js';
import { taintSchema } from '../fleet/taint.js';

const SIGNALS = [
  'memory.available',
  'allocatableMemory.available',
  'pid.available',
  ...['nodefs', 'imagefs', 'containerfs'].flatMap((disk) => [`${disk}.available`, `${disk}.inodesFree`]),
];

const reserved = textMap(oneOf(['cpu', 'memory', 'ephemeral-storage', 'pid']), checkedBy(parseQuantity));
const threshold = checkedBy((text) => (text.endsWith('%') ? percentage(text) : parseQuantity(text)));
const natural = scalar(wholeNumber(0, 2 ** 31 - 1));

/** The settings that show on a Node. */
const effective = {
  kubeReserved: reserved
    .optional()
    .describe("What Kubernetes' own daemons take from the allocatable resources."),
  systemReserved: reserved
    .optional()
    .describe('What the operating system takes from the allocatable resources.'),
  reservedSystemCPUs: scalar(checkedBy(countCpus))
    .optional()
    .describe('A CPU set, such as 0-3, that replaces both reservations of cpu.'),
  evictionHard: textMap(oneOf(SIGNALS), threshold)
    .optional()
    .describe('Thresholds such as memory.available: 100Mi, which lower the allocatable resources.'),
  mergeDefaultEvictionSettings: scalar(truth)
    .optional()
    .describe('Keep the default thresholds that evictionHard does not name.'),
  maxPods: natural.optional().describe('The most pods on a node.'),
  podsPerCore: natural.optional().describe('The most pods for each core. 0 sets no limit.'),
  port: scalar(wholeNumber(0, 65535)).optional().describe('The port that the node reports for its kubelet.'),
  registerWithTaints: z
    .array(taintSchema.loose())
    .optional()
    .describe('Taints that each node has from the start.'),
  nodeLeaseDurationSeconds: natural
    .optional()
    .describe('The duration of the lease, which is renewed at a quarter of it.'),
};

export const KUBELET_FIELDS = Object.keys(effective);

export const kubeletSchema = z.looseObject(effective).superRefine((settings, context) => {
  for (const key of Object.keys(settings)) {
    const meant = nearMiss(key, KUBELET_FIELDS);
    if (meant)
      context.addIssue({ code: 'custom', path: [key], message: `unknown field. Did you mean "${meant}"?` });
  }
});

export type KubeletConfiguration = z.output<typeof kubeletSchema>;

/** The kubelet has over a hundred settings, so an unknown name is a typo only when it is close to one that matters. */
export function nearMiss(name: string, names: string[]): string | undefined {
  return names.includes(name) ? undefined : nearest(name, names, name.length > 6 ? 2 : 1);
}

/** The size of a CPU set: `0` is one CPU, `1,3` two, `0-3` four. */
export function countCpus(set: string): number {
  const cpus = new Uint8Array(10_000);
  for (const part of set === '' ? [] : set.split(',')) {
    const [, first, last = first] = /^\s*(\d{1,4})(?:-(\d{1,4}))?\s*$/.exec(part) ?? [];
    if (!(Number(first) <= Number(last)))
      throw new InputError(`expected a CPU set such as 0, 1,3 or 0-3, but got ${quote(set)}`);
    cpus.fill(1, Number(first), Number(last) + 1);
  }
  return cpus.reduce((count, isSet) => count + isSet, 0);
}
