import { hash } from 'node:crypto';
import { toJson } from '../format.js';
import { fixed, type Functions, stringArg, wholeArg } from '../function.js';
import { Float, type Value } from '../values.js';

export const ENCODINGS: Functions = {
  toJson: fixed([wholeArg], toJson),
  fromJson: fixed([stringArg], fromJson),
  b64enc: fixed([stringArg], (value) => Buffer.from(value).toString('base64')),
  b64dec: fixed([stringArg], (value) => Buffer.from(value, 'base64').toString()),
  sha1sum: fixed([stringArg], (value) => hash('sha1', value)),
  sha256sum: fixed([stringArg], (value) => hash('sha256', value)),
};

/** Nothing, for text that is not JSON. */
function fromJson(json: string): Value {
  try {
    return JSON.parse(json, (_, value: unknown) =>
      typeof value === 'number' ? new Float(value) : value,
    ) as Value;
  } catch {
    return null;
  }
}
