import { hash } from 'node:crypto';
import { toJson } from '../format.js';
import { fixed, type Functions, text, whole } from '../function.js';
import { Float, type Value } from '../values.js';

export const ENCODINGS: Functions = {
  toJson: fixed([whole], toJson),
  fromJson: fixed([text], fromJson),
  b64enc: fixed([text], (value) => Buffer.from(value).toString('base64')),
  b64dec: fixed([text], (value) => Buffer.from(value, 'base64').toString()),
  sha1sum: fixed([text], (value) => hash('sha1', value)),
  sha256sum: fixed([text], (value) => hash('sha256', value)),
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
