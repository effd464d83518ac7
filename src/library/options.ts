import { dnsLabel } from '../api/names.js';
import type { PlaySideEffect, SideEffect } from '../config/side-effects.js';
import { at } from '../errors.js';
import { type Connect, connectTo } from '../kube/http/connection.js';
import type { Consent } from '../write/checks/checks.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { concurrencyNumber, oneOf, type Parser, positiveNumber, wholeNumber } from '../yaml/scalars.js';
import { CALLBACK, listOf, NUMBER, oneOrListOf, type Rules, SIGNAL, SWITCH, TEXT } from './option-rules.js';

/** Which cluster, as whom. The defaults are kubectl's. A `LocalCluster` can be spread into it. */
export interface ClusterOptions {
  /** The path of a kubeconfig. */
  kubeconfig?: string;
  context?: string;
  /** For objects that name no namespace. */
  namespace?: string;
  /** A user to impersonate. */
  as?: string;
  /** Groups to impersonate. */
  asGroups?: string[];
  /** The deadline of each request. Default: 30,000. */
  requestTimeoutMs?: number;
}

export const milliseconds = wholeNumber(0, 2 ** 31 - 1);

/** Holds an option to the same rule as its flag. */
export function checked<T>(
  name: string,
  value: string | number | undefined,
  parse: Parser<T>,
): T | undefined {
  return value === undefined ? undefined : at(name, () => parse(String(value)));
}

/** For a function that has no use for a namespace. */
export type ClusterAccessOptions = Omit<ClusterOptions, 'namespace'>;

/** What a function that writes a fleet may do to a cluster that others use. */
export interface ConsentOptions<Effect = SideEffect> {
  /** Allow fake nodes beside real ones, like `--yes`. */
  allowRealCluster?: boolean;
  /** What else the fleet may do to a shared cluster, like `--allow`. A refusal names the value. */
  allow?: Effect | Effect[];
}

export const CONNECTION_RULES: Rules<ClusterAccessOptions> = {
  kubeconfig: TEXT,
  context: TEXT,
  as: TEXT,
  asGroups: listOf(TEXT),
  requestTimeoutMs: NUMBER,
};
export const CLUSTER_RULES: Rules<ClusterOptions> = { ...CONNECTION_RULES, namespace: TEXT };
export const CONSENT_RULES: Rules<ConsentOptions> = { allowRealCluster: SWITCH, allow: oneOrListOf(TEXT) };
export const WRITE_RULES: Rules<WriteOptions> = {
  concurrency: NUMBER,
  rate: NUMBER,
  signal: SIGNAL,
  onProgress: CALLBACK,
  onWarning: CALLBACK,
};
export const WAIT_RULES = { wait: SWITCH, timeoutMs: { ...NUMBER, needs: ['wait'] } };

export function consentOf<Effect extends PlaySideEffect>(
  { allowRealCluster, allow = [] }: ConsentOptions<Effect>,
  effects: readonly Effect[],
): Consent {
  return {
    allow: at('allow', () => ([allow].flat() as string[]).map(oneOf(effects))),
    confirm: () => allowRealCluster === true,
  };
}

export function writeOptions({
  concurrency,
  rate,
  signal,
  onProgress,
  onWarning,
}: WriteOptions): WriteOptions {
  return {
    concurrency: checked('concurrency', concurrency, concurrencyNumber),
    rate: checked('rate', rate, positiveNumber),
    signal,
    onProgress,
    onWarning,
  };
}

export function connectWith(options: ClusterOptions): Connect {
  const { kubeconfig, context, as, asGroups } = options;
  return connectTo({
    ...{ kubeconfig, context, as, asGroups },
    namespace: checked('namespace', options.namespace, dnsLabel),
    requestTimeoutMs: checked('requestTimeoutMs', options.requestTimeoutMs, milliseconds),
  });
}
