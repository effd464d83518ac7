import { formatCount } from '../../message.js';
import { describePoint, headlineOf } from './aggregate.js';
import type { Point, Bottleneck } from './format.js';

/** Within this share of the best, a difference is noise. */
const NEAR_PEAK = 0.9;
/** The CPU use at which the client is the limit. One thread does its work, so that is near one core. */
const CLIENT_SPENT_CORES = 0.85;

const speed = (point: Point): number => headlineOf(point).perSecond.median;

/** Where throughput stops rising, and what set the limit. */
export function findBottleneck(points: Point[]): Bottleneck {
  const [best] = points.toSorted((a, b) => speed(b) - speed(a));
  if (!best) return { limit: 'errors', text: 'No run was completed.', evidence: [] };
  const { kind, objects, errors, throttled, clientCpu, eventLoopDelayMs, latencyMs } = headlineOf(best);
  const requests = objects * best.runs.length + errors + throttled;
  const sweep = points
    .filter(({ count, rate }) => count === best.count && rate === best.rate)
    .sort((a, b) => a.concurrency - b.concurrency);
  const knee = sweep.find((point) => speed(point) >= NEAR_PEAK * speed(best)) ?? best;
  const last = sweep.at(-1) ?? best;
  const peak = `${formatCount(speed(best))} ${kind} creates a second`;

  const evidence = [
    `The best median was ${peak}, at ${describePoint(best)}, with latency p50 ${latencyMs.p50.median} ms and p99 ${latencyMs.p99.median} ms.`,
    `The client used ${Math.round(clientCpu * 100)}% of a core, and its event loop was ${eventLoopDelayMs} ms late at p99.`,
    `${formatCount(throttled)} of ${formatCount(requests)} requests were throttled, and ${formatCount(errors)} failed.`,
  ];
  if (knee !== last) {
    const p50 = (point: Point): number => headlineOf(point).latencyMs.p50.median;
    evidence.push(
      `From concurrency ${knee.concurrency} to ${last.concurrency}, throughput went from ${formatCount(speed(knee))} to ${formatCount(speed(last))} a second, and p50 from ${p50(knee)} to ${p50(last)} ms.`,
    );
  }
  const missed = points.find(
    (point) => point.count === best.count && point.rate !== null && speed(point) < 0.95 * point.rate,
  );
  if (missed)
    evidence.push(`Offered ${missed.rate ?? 0} a second, it achieved ${formatCount(speed(missed))}.`);

  const plateau = knee === last ? '' : ` Throughput stops rising at concurrency ${knee.concurrency}.`;
  const verdict = (limit: Bottleneck['limit'], text: string): Bottleneck => ({
    limit,
    text: text + plateau,
    evidence,
  });
  if (errors > 0.01 * requests)
    return verdict('errors', 'Too many requests failed for the speed to mean anything.');
  if (best.rate !== null && speed(best) >= 0.95 * best.rate && missed?.concurrency !== best.concurrency)
    return verdict('rate', `The limit was the rate asked for: the cluster kept up with ${peak}.`);
  if (throttled > 0.005 * requests)
    return verdict(
      'throttling',
      `The limit was throttling, at ${peak}. The server's fairness settings hold this user back.`,
    );
  if (clientCpu >= CLIENT_SPENT_CORES)
    return verdict(
      'client',
      `The limit was this client's CPU, at ${peak}. Use a faster machine, or several that each take a shard.`,
    );
  if (sweep.length > 1 && knee === last)
    return verdict(
      'concurrency',
      `Throughput was still rising at concurrency ${last.concurrency}, with ${peak}. Try more.`,
    );
  const advice =
    sweep.length > 1
      ? ''
      : ' The client was waiting for replies; a sweep over concurrencies such as 16, 64 and 256 shows whether more in flight would help.';
  return verdict('server', `The limit was the server, at ${peak}.${advice}`);
}
