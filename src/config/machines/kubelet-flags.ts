import * as z from 'zod';
import { labelKey, labelValue } from '../../api/names.js';
import type { TextMap } from '../../api/object.js';
import { at, InputError } from '../../errors.js';
import { type Fields, itemsOf, deepMerge, mapValues } from '../../maps.js';
import { inlineDocument, type Path, type SourceDocument } from '../../yaml/document.js';
import { commaList, keyAndValue, type Parser } from '../../yaml/scalars.js';
import { text, validate } from '../../yaml/schema.js';
import { parseTaint, taintSchema } from '../fleet/taint.js';
import { type KubeletConfiguration, kubeletSchema, nearMiss } from './kubelet-schema.js';

const pairs =
  (separator: string): Parser<TextMap> =>
  (flag) =>
    Object.fromEntries(
      flag
        .split(',')
        .filter((item) => item.trim() !== '')
        .map((item) => keyAndValue(item, separator).map((part) => part.trim()) as [string, string]),
    );

/** Each flag that shows on a Node: the setting that it replaces, and how its value is written. */
const FLAGS = new Map<string, [string, Parser<unknown>]>([
  ['kube-reserved', ['kubeReserved', pairs('=')]],
  ['system-reserved', ['systemReserved', pairs('=')]],
  ['eviction-hard', ['evictionHard', pairs('<')]],
  ['reserved-cpus', ['reservedSystemCPUs', String]],
  ['max-pods', ['maxPods', String]],
  ['pods-per-core', ['podsPerCore', String]],
  ['port', ['port', String]],
  ['register-with-taints', ['registerWithTaints', (flag) => (flag ? commaList(parseTaint)(flag) : [])]],
]);

const registrationSchema = z.looseObject({
  taints: z.array(taintSchema.loose()).optional(),
  // A map up to Cluster API v1beta1 and kubeadm v1beta3, a list after.
  kubeletExtraArgs: z
    .union([z.record(z.string(), text), z.array(z.object({ name: text, value: text.default('') }))])
    .default({}),
});

/** What a `nodeRegistration` of kubeadm or Cluster API says about the Node. `configFile` is the place of a flag that names more settings. */
export function readRegistration(
  document: SourceDocument,
  path: Path,
): { settings: KubeletConfiguration; labels: TextMap; configFile?: string } {
  const { taints, kubeletExtraArgs: args } = validate(registrationSchema, document, path);
  const flags: [PropertyKey, string, string][] = Array.isArray(args)
    ? args.map(({ name, value }, index) => [index, name, value])
    : Object.entries(args).map(([name, value]) => [name, name, value]);
  let settings: Fields = itemsOf(taints).length > 0 ? { registerWithTaints: taints } : {};
  const labels: TextMap = {};
  let configFile: string | undefined;
  for (const [step, name, value] of flags) {
    const place = document.place([...path, 'kubeletExtraArgs', step]);
    const [setting, parse] = FLAGS.get(name) ?? [];
    const meant = nearMiss(name, [...FLAGS.keys(), 'node-labels']);
    if (meant) throw new InputError(`${place}: unknown flag. Did you mean "${meant}"?`);
    if (name === 'node-labels')
      Object.assign(
        labels,
        at(place, () => parseLabels(value)),
      );
    if (name === 'config' || name === 'config-dir') configFile = place;
    if (setting && parse) {
      const parsed = { [setting]: at(place, () => parse(value)) };
      // A repeated flag adds to a map, and replaces anything else.
      settings = deepMerge(settings, validate(kubeletSchema, inlineDocument(parsed, place)));
    }
  }
  return { settings, labels, configFile };
}

function parseLabels(flag: string): TextMap {
  return mapValues(pairs('=')(flag), (value, key) => labelKey(key) && labelValue(value));
}
