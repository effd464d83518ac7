import * as z from 'zod';
import { dnsLabel } from '../api/names.js';
import { quantityAsNumber } from '../api/quantity.js';
import { amountWarning } from '../api/resource-warnings.js';
import { parseSelector } from '../api/selector.js';
import { InputError } from '../errors.js';
import { quote } from '../message.js';
import { seededFraction } from '../random.js';
import { type Distribution, exponential, logNormal } from '../stats/distributions.js';
import { checkedBy, duration, MAX_DURATION_MS, percentage, truth, wholeNumber } from '../yaml/scalars.js';
import { oneOrMore, type Scalar, scalar, text } from '../yaml/schema.js';
import { API_VERSION, seedNumber } from './fleet/schema.js';

/** `5s`, `1s..10s`, `logNormal(30s, 1)`, `exponential(2m)` or `forever`, as a distribution of milliseconds. */
export function parseSpan(span: string): Distribution {
  if (span === 'forever') return () => Infinity;
  if (/^[a-z]/i.test(span)) {
    const distribution = parseDistribution(span);
    return (key) => Math.min(distribution(key), MAX_DURATION_MS);
  }
  const [least = 0, most = least, ...rest] = span.split(/\.\.|-/).map((part) => duration(part.trim()));
  if (rest.length > 0 || most < least)
    throw new InputError(`expected a range such as 1s..10s, but got ${quote(span)}`);
  return least === most ? () => least : (key) => least + seededFraction(key) * (most - least);
}

function parseDistribution(text: string): Distribution {
  const [, name = '', list = ''] = /^([a-z]+) ?\((.*)\)$/i.exec(text) ?? [];
  const [time = '', sigma, ...rest] = list.split(',').map((part) => part.trim());
  if (name.toLowerCase() === 'exponential' && sigma === undefined) return exponential(duration(time));
  if (name.toLowerCase() === 'lognormal' && /^\d*\.?\d+$/.test(sigma ?? '') && rest.length === 0)
    return logNormal(duration(time), Number(sigma));
  const isCut = text.includes('(') && !text.includes(')');
  throw new InputError(
    `expected a time such as 5s, 1s..10s, logNormal(30s, 1), exponential(2m) or forever, but got ${quote(text)}${isCut ? '. Inside { }, put it in quotes, since a comma ends the value' : ''}`,
  );
}

/** `10%` or `0.1`, as a fraction. */
export function parseShare(share: string): number {
  if (share.endsWith('%')) return percentage(share);
  if (/^(0?\.\d+|0|1(\.0+)?)$/.test(share)) return Number(share);
  throw new InputError(`expected a share such as 10% or 0.1, but got ${quote(share)}`);
}

const span = scalar(checkedBy(parseSpan)).optional();

/** A quantity, or a percentage of the request, which may be above 100. */
export function parseUsage(usage: string): { amount: number } | { share: number } {
  if (!usage.endsWith('%')) return { amount: quantityAsNumber(usage) };
  if (/^\d{1,6}(\.\d+)?%$/.test(usage)) return { share: parseFloat(usage) / 100 };
  throw new InputError(
    `expected a quantity such as 200m, or a share of the request such as 50%, but got ${quote(usage)}`,
  );
}

function usageOf(resource: string): z.ZodOptional<z.ZodType<string, Scalar>> {
  return scalar((usage) => {
    const warning = 'amount' in parseUsage(usage) && amountWarning(resource, usage);
    if (warning) throw new InputError(warning);
    return usage;
  }).optional();
}

const ruleFields = z.strictObject({
  selector: scalar(checkedBy(parseSelector)).optional().describe('A label selector. Default: every pod.'),
  namespaces: oneOrMore(dnsLabel).optional().describe('Only the pods of these. Default: all.'),
  startDelay: span.describe(
    'From binding to Running: 5s, 1s..10s, logNormal(30s, 1), exponential(2m) or forever. Default: 0s.',
  ),
  readyDelay: scalar((delay) => (delay === 'probes' ? delay : checkedBy(parseSpan)(delay)))
    .optional()
    .describe(
      "From Running to Ready. Default: probes, which follows each container's startup and readiness probes.",
    ),
  probes: scalar(truth).optional().describe('true is readyDelay: probes, and false is readyDelay: 0s.'),
  runTime: span.describe('From Running to exit. Default: 1s for the pods of Jobs, else forever.'),
  terminationDelay: span.describe('From deletion to gone. Default: 0s.'),
  failure: z
    .strictObject({
      share: scalar(checkedBy(parseShare)).describe('The share of runs that end in failure, such as 10%.'),
      exitCode: scalar(wholeNumber(1, 255)).optional().describe('Default: 1.'),
      reason: text.optional().describe('Default: Error.'),
    })
    .optional()
    .describe('Makes a seeded share of the runs fail.'),
  usage: z
    .strictObject({
      cpu: usageOf('cpu').describe('Such as 200m or 50%.'),
      memory: usageOf('memory').describe('Such as 256Mi or 80%.'),
    })
    .optional()
    .describe('Of each container, for --with metrics: a quantity, or a share of its request such as 50%.'),
  logs: text.optional().describe('What each container prints, for --with logs.'),
  requireMounts: scalar(truth).optional().describe('Hold a pod until its Secrets and ConfigMaps exist.'),
});

const rule = ruleFields.refine(({ probes, readyDelay }) => !probes || readyDelay === undefined, {
  path: ['probes'],
  error: 'give readyDelay or probes, not both',
});

export const lifecycleSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('PodLifecycle'),
  metadata: z.strictObject({ name: text.optional() }).optional(),
  spec: z.strictObject({
    seed: scalar(seedNumber).optional().describe('Default: 0.'),
    rules: z.array(rule).describe('The first rule that matches a pod holds.'),
  }),
});

export type LifecycleRule = z.output<typeof rule>;
export type Lifecycle = z.output<typeof lifecycleSchema>['spec'];
