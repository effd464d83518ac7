import { dnsLabel, labelKey } from '../api/names.js';
import { parseExpectation } from '../config/expectation.js';
import { labelSelector } from '../config/kwok/schema.js';
import { at } from '../errors.js';
import type { SessionOptions } from '../record/session.js';
import type { Parser } from '../yaml/scalars.js';
import { checked } from './options.js';
import type { MeasureOptions } from './record.js';

export function sessionOptions(options: MeasureOptions): SessionOptions {
  const { signal, onProgress, onOutput, onWarning } = options;
  const each = <T>(name: 'by' | 'expect', parse: Parser<T>): T[] =>
    at(name, () => [options[name] ?? []].flat().map((text) => parse(text)));
  return {
    ...{ signal, onProgress, onOutput, onWarning },
    namespace: checked('namespace', options.namespace, dnsLabel),
    selector: checked('selector', options.selector, labelSelector),
    by: each('by', labelKey),
    expect: each('expect', parseExpectation),
  };
}
