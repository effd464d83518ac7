import { dnsLabel } from '../api/names.js';
import { objectCount } from '../config/fleet/schema.js';
import { type SideEffect, SIDE_EFFECTS, type PlaySideEffect } from '../config/side-effects.js';
import type { KubeConfigObject } from '../kube/config/kubeconfig.js';
import { type Connect, connectTo } from '../kube/http/connection.js';
import type { Consent } from '../write/checks/checks.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { wholeNumber, oneOf, concurrencyNumber, positiveNumber } from '../yaml/scalars.js';
import {
  numberOf,
  textOf,
  SIGNAL,
  ON_WARNING,
  KUBECONFIG,
  TEXT,
  listOf,
  SWITCH,
  oneOrListOf,
  CALLBACK,
} from './option-rules.js';

// The options that several library functions share.

/** Which cluster, as whom. The defaults are kubectl's. A `LocalCluster` can be spread into it. */
export interface ClusterOptions {
  /** The path of a kubeconfig, or a `KubeConfig` of @kubernetes/client-node. */
  kubeconfig?: string | KubeConfigObject;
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

/** For a function that has no use for a namespace. */
export type ClusterAccessOptions = Omit<ClusterOptions, 'namespace'>;

export interface CommonOptions {
  /** Ends the work early. Requests that are in flight finish, so that the result stays true. */
  signal?: AbortSignal;
  /** Called with what a person should know, but that is no failure. */
  onWarning?: (message: string) => void;
}

export interface PaceOptions
  extends CommonOptions, Pick<WriteOptions, 'concurrency' | 'rate' | 'onProgress'> {}

/** What a function that writes a fleet may do to a cluster that others use. */
export interface ConsentOptions<Effect = SideEffect> {
  /** Allow fake nodes beside real ones, like `--yes`. */
  allowRealCluster?: boolean;
  /** What else the fleet may do to a shared cluster, like `--allow`. A refusal names the value. */
  allow?: Effect | Effect[];
}

export const MILLISECONDS = numberOf(wholeNumber(0, 2 ** 31 - 1));
export const COUNT = numberOf(objectCount);
export const NAME = textOf(dnsLabel);
export const COMMON_RULES = { signal: SIGNAL, onWarning: ON_WARNING };
export const ACCESS_RULES = {
  kubeconfig: KUBECONFIG,
  context: TEXT,
  as: TEXT,
  asGroups: listOf(textOf(String)),
  requestTimeoutMs: MILLISECONDS,
};
export const CLUSTER_RULES = { ...ACCESS_RULES, namespace: NAME };
export const CONSENT_RULES = { allowRealCluster: SWITCH, allow: oneOrListOf(textOf(oneOf(SIDE_EFFECTS))) };
export const RATE_RULES = { concurrency: numberOf(concurrencyNumber), rate: numberOf(positiveNumber) };
export const PACE_RULES = { ...COMMON_RULES, ...RATE_RULES, onProgress: CALLBACK };
export const WAIT_RULES = { wait: SWITCH, timeoutMs: { ...MILLISECONDS, needs: ['wait'] } };

export function consentOf({
  allowRealCluster,
  allow,
}: {
  allowRealCluster?: boolean;
  allow?: PlaySideEffect[];
}): Consent {
  return { allow, confirm: () => allowRealCluster === true };
}

export function connectWith({
  kubeconfig,
  context,
  namespace,
  as,
  asGroups,
  requestTimeoutMs,
}: ClusterOptions): Connect {
  return connectTo({ kubeconfig, context, namespace, as, asGroups, requestTimeoutMs });
}
