import { expect, test } from 'vitest';
import { ApiError } from '../../src/kube/http/api-error.js';
import { backoffMs, decideRetry } from '../../src/kube/http/retry.js';

const status = (code, message = '') => new ApiError(message, code);
const network = (code) => new ApiError(code, 0, { cause: Object.assign(new Error(), { code }) });

test.each([
  ['a refused first connection', network('ECONNREFUSED'), { silentMs: undefined }, 'unreachable'],
  ['a refused later connection', network('ECONNREFUSED'), {}, 'retry'],
  ['a minute without any reply', network('ECONNREFUSED'), { elapsedMs: 60_000, silentMs: 60_000 }, 'gone'],
  ['one request that never gets through', status(504), { elapsedMs: 60_000, attempts: 4 }, 'fail'],
  ['an unknown authority', network('UNABLE_TO_VERIFY_LEAF_SIGNATURE'), {}, 'untrusted'],
  ['long throttling', status(429), { elapsedMs: 300_000 }, 'retry'],
  ['a 500', status(500), {}, 'retry'],
  ['an object that is too large', status(500, 'etcdserver: request is too large'), {}, 'fail'],
  ['a 403', status(403), {}, 'fail'],
  ['a 403 from a server that has just started', status(403), { sinceOutageMs: 1000 }, 'retry'],
  ['a 422', status(422), {}, 'fail'],
])('%s', (_, error, history, verdict) => {
  expect(
    decideRetry(error, { attempts: 1, elapsedMs: 10, silentMs: 10, sinceOutageMs: Infinity, ...history }),
  ).toBe(verdict);
});

test('back-off doubles up to a cap, and is never sooner than Retry-After', () => {
  expect([1, 2, 3, 20].map((attempts) => backoffMs(attempts, undefined, 1))).toEqual([100, 200, 400, 3000]);
  expect(backoffMs(1, '2', 0)).toBe(2000);
  expect(backoffMs(1, '999999', 0)).toBe(60_000);
  expect(backoffMs(1, 'soon', 1)).toBe(100);
});
