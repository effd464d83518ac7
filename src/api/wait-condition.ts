// A state of an object, written as for `kubectl wait --for`.
import { InputError } from '../errors.js';
import { fieldsOf, itemsOf } from '../maps.js';
import { quote } from '../message.js';
import { compileJsonPath } from './json-path.js';
import type { Live } from './object.js';

/** Says why an object is not in the state. Undefined means that it is. */
export type WaitCondition = (object: Live) => string | undefined;

const MAX_LENGTH = 1000;

/** Reads `condition=Ready`, `condition=Ready=False`, `jsonpath={.status.phase}=Running` or `jsonpath={.status.url}`. */
export function parseWaitCondition(text: string): WaitCondition {
  if (text.length > MAX_LENGTH) throw new InputError(`longer than the limit of ${MAX_LENGTH} characters`);
  const [, type, status = 'True'] = /^condition=([^=\s]+)(?:=(\S+))?$/i.exec(text) ?? [];
  if (type !== undefined) return (object) => checkCondition(object, type, status);

  // A shell takes the quotes of kubectl's examples away, but YAML leaves them.
  const [, , path, wanted] = /^jsonpath=(['"]?)\{(.*)\}\1(?:=(.+))?$/i.exec(text) ?? [];
  if (path === undefined)
    throw new InputError(
      `expected a state such as condition=Ready or jsonpath={.status.phase}=Running, but got ${quote(text)}`,
    );
  const valuesIn = compileJsonPath(path.replace(/^\$?\.?(?=.)/, '.'));
  return (object) => {
    const values = valuesIn(object);
    if (values.length === 0) return `it has no ${path}`;
    if (wanted !== undefined && !values.every((value) => String(value) === wanted))
      return `its ${path} is not ${wanted}`;
    return checkGeneration(object, fieldsOf(object.status).observedGeneration);
  };
}

/** Reads `databases.example.com:condition=Ready`. */
export function parseTrack(text: string): { resource: string; state: string } {
  const [, resource, state] = /^([a-z\d][a-z\d.-]*):\s*(.+)$/i.exec(text) ?? [];
  if (resource === undefined || state === undefined)
    throw new InputError(
      `expected RESOURCE:STATE, such as databases.example.com:condition=Ready, but got ${quote(text)}`,
    );
  parseWaitCondition(state);
  return { resource: resource.toLowerCase(), state };
}

/** Like kubectl, this ignores the letter case of both the type and the status. */
function checkCondition(object: Live, type: string, wanted: string): string | undefined {
  const isSame = (found: unknown, text: string): boolean =>
    String(found).toLowerCase() === text.toLowerCase();
  const status = fieldsOf(object.status);
  const condition = itemsOf(status.conditions).find((each) => isSame(each.type, type));
  if (!condition) return `it has no condition ${type}`;
  if (isSame(condition.status, wanted))
    return checkGeneration(object, condition.observedGeneration ?? status.observedGeneration);
  const reason = typeof condition.reason === 'string' ? ` (${condition.reason})` : '';
  return `its condition ${type} is ${String(condition.status)}${reason}`;
}

function checkGeneration({ metadata: { generation = 0 } }: Live, observed: unknown): string | undefined {
  return typeof observed === 'number' && observed < generation
    ? 'its controller has not seen its latest change'
    : undefined;
}
