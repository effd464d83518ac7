import * as z from 'zod';
import { isDnsSubdomain } from '../../api/names.js';
import { parseQuantity } from '../../api/quantity.js';
import { InputError } from '../../errors.js';
import { quote } from '../../message.js';
import { checkedBy, truth, wholeNumber } from '../../yaml/scalars.js';
import { keyedBy, scalar, text, textMap } from '../../yaml/schema.js';

/** The limits of resource.k8s.io/v1. */
export const DEVICES_IN_A_SLICE = 128;
const MAX_TRAITS = 32;

function driverName(name: string): string {
  if (name.length <= 63 && isDnsSubdomain(name)) return name;
  throw new InputError(`expected the name of a driver, such as gpu.nvidia.com, but got ${quote(name)}`);
}

function traitName(name: string): string {
  const slash = name.indexOf('/');
  const isDomainValid = slash < 0 || (slash <= 63 && isDnsSubdomain(name.slice(0, slash)));
  if (isDomainValid && /^[A-Za-z_]\w{0,31}$/.test(name.slice(slash + 1))) return name;
  throw new InputError(
    `${quote(name)} is not a valid name: use up to 32 letters, digits and "_", after an optional prefix such as example.com/`,
  );
}

const VERSION = /^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[\w.-]+)?(\+[\w.-]+)?$/;
const short = text.pipe(z.string().max(64, 'longer than the limit of 64 characters'));

const typed = z
  .strictObject({
    string: short,
    int: z.int(),
    bool: scalar(truth),
    version: short.pipe(
      z
        .string()
        .regex(
          VERSION,
          'expected a version such as 8.0.0, with no leading zero. For text, write { string: … }',
        ),
    ),
  })
  .partial()
  .refine((value) => Object.keys(value).length === 1, 'give one of string, int, bool and version');

/** A plain value has the type that it looks like. */
const attribute = z
  .union([z.string(), z.number(), z.boolean(), z.record(z.string(), z.unknown())])
  .transform((value): unknown => {
    if (typeof value === 'object') return value;
    if (/^(true|false)$/i.test(String(value))) return { bool: String(value).toLowerCase() };
    return Number.isInteger(value)
      ? { int: value }
      : { [/^\d+\.\d+\.\d+([-+]|$)/.test(String(value)) ? 'version' : 'string']: value };
  })
  .pipe(typed);

const deviceSet = z
  .strictObject({
    driver: scalar(driverName).describe('Also the name of the DeviceClass, such as gpu.nvidia.com.'),
    count: scalar(wholeNumber(1, 1024)).optional().describe('On each node. Default: 1.'),
    attributes: keyedBy(traitName, attribute)
      .optional()
      .describe('Text, whole numbers, true or false, and versions such as 8.0.0.'),
    capacity: textMap(traitName, checkedBy(parseQuantity)).optional().describe('Such as memory: 80Gi.'),
  })
  .refine(
    ({ attributes = {}, capacity = {} }) =>
      Object.keys(attributes).length + Object.keys(capacity).length <= MAX_TRAITS,
    `more than the limit of ${MAX_TRAITS} attributes and capacities`,
  );

export const devicesSchema = z.array(deviceSet).max(32, 'more than the limit of 32 sorts of device');

export type Devices = z.output<typeof devicesSchema>;
