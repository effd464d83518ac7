import { codeOf } from '../../errors.js';
import type { ApiError } from './api-error.js';

/** How long a request is tried for, and how long the server may be silent before it counts as gone. */
export const TIMEOUT_MS = 60_000;
/** How long a throttled request is retried. It is longer, since a 429 shows that the server is alive. */
const THROTTLED_TIMEOUT_MS = 10 * 60_000;
/** An API server that has just started refuses everyone until it has read its roles and accounts. */
const WARM_UP_MS = 10_000;

export interface RetryHistory {
  /** Attempts of this request so far, and the time since the first. */
  attempts: number;
  elapsedMs: number;
  /** The time since any request had a reply from the API server, or undefined if none ever did. */
  silentMs: number | undefined;
  /** The time since any connection was refused, or a gateway found no server. */
  sinceOutageMs: number;
}

export type RetryDecision = 'retry' | 'fail' | 'unreachable' | 'untrusted' | 'gone';

export function decideRetry(
  error: ApiError,
  { attempts, elapsedMs, silentMs, sinceOutageMs }: RetryHistory,
): RetryDecision {
  const { status, message } = error;
  if (status === 0 && isTlsFailure(error)) return 'untrusted';
  if (silentMs === undefined && neverConnected(error)) return 'unreachable';
  if (isSilence(error)) {
    if (elapsedMs < TIMEOUT_MS) return 'retry';
    if ((silentMs ?? elapsedMs) >= TIMEOUT_MS) return 'gone';
    return attempts < 4 ? 'retry' : 'fail';
  }
  if (status === 429) return elapsedMs < THROTTLED_TIMEOUT_MS ? 'retry' : 'fail';
  // etcd's refusal of a large object arrives as a 500.
  if (status === 500) return attempts < 7 && !/too large|larger than max/.test(message) ? 'retry' : 'fail';
  return (status === 401 || status === 403) && sinceOutageMs < WARM_UP_MS ? 'retry' : 'fail';
}

/** Exponential with jitter, so that requests which failed together do not return together. */
export function backoffMs(attempts: number, retryAfter: string | undefined, jitter = Math.random()): number {
  const asked = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter ?? '') - Date.now();
  if (asked > 0) return Math.min(asked, TIMEOUT_MS) * (1 + jitter / 4);
  return Math.min(50 * 2 ** attempts, 3000) * (0.5 + jitter / 2);
}

/** Whether the API server did not reply: there was no answer at all, or a gateway timed out. */
export function isSilence({ status }: ApiError): boolean {
  return status === 0 || status === 408 || (status >= 502 && status <= 504);
}

export function neverConnected({ cause }: ApiError): boolean {
  return /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/.test(codeOf(cause) ?? '');
}

function isTlsFailure({ cause }: ApiError): boolean {
  return /CERT|UNABLE_TO_VERIFY|UNKNOWN_CA|WRONG_VERSION|^EPROTO$|^UND_ERR_PRX_TLS$/.test(
    codeOf(cause) ?? '',
  );
}
