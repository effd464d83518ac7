import * as z from 'zod';
import { labelKey, labelValue } from '../../api/names.js';
import { type Taint, TAINT_EFFECTS } from '../../api/placement.js';
import { keyAndValue, oneOf } from '../../yaml/scalars.js';
import { scalar } from '../../yaml/schema.js';

export const taintSchema = z.strictObject({
  key: scalar(labelKey).describe('The key that a toleration must name.'),
  value: scalar(labelValue).optional().describe('Default: none.'),
  effect: z.enum(TAINT_EFFECTS).describe('What happens to pods that do not tolerate it.'),
});

/** `key=value:Effect` or `key:Effect`, as in the kubelet's flags. */
export function parseTaint(text: string): Taint & z.output<typeof taintSchema> {
  const [pair, effect] = keyAndValue(text, ':');
  const [key, value] = pair.includes('=') ? keyAndValue(pair) : [pair];
  return {
    key: labelKey(key),
    ...(value ? { value: labelValue(value) } : {}),
    effect: oneOf(TAINT_EFFECTS)(effect),
  };
}
