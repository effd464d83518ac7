import { appendFileSync, renameSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TrackedObjects } from '../../src/record/metrics/tracked-objects.js';
import { apiServerMetrics } from '../../src/record/usage/api-server.js';
import { parseSamples } from '../../src/record/usage/prometheus-text.js';
import { RequestCounts } from '../../src/record/usage/request-counts.js';
import { RequestLog } from '../../src/record/usage/request-log.js';
import { ScrapedMetrics } from '../../src/record/usage/scraped-metrics.js';
import { describeSlowVerbs } from '../../src/results/recording/usage-summary.js';
import { quantileOf } from '../../src/stats/buckets.js';
import { save } from '../support/files.js';

const histogram = (name, labels, counts) =>
  [
    `# TYPE ${name} histogram`,
    ...Object.entries(counts).map(([le, count]) => `${name}_bucket{${labels},le="${le}"} ${count}`),
    `${name}_sum{${labels}} 1`,
  ].join('\n');

describe("a program's own metrics", () => {
  const scrapeOf = (start, done, depth, quick, slow) =>
    parseSamples(
      [
        `process_start_time_seconds ${start}`,
        '# HELP done Jobs "done".\n# TYPE done counter',
        `done{kind="a, {b}"} ${done}\ndone{kind="c"} 1e1`,
        `depth{name="a"} ${depth}\ndepth{name="b"} 1\nundefined NaN`,
        '# TYPE pause summary\npause{quantile="0.5"} 3\npause_count 4',
        histogram('work_seconds', 'name="a"', { 1: quick, 3: quick, '+Inf': quick }),
        histogram('work_seconds', 'name="b"', { 1: 0, 3: slow, '+Inf': slow }),
      ].join('\n'),
    );

  test('are summed over their labels, for a span, across a restart', () => {
    const metrics = new ScrapedMetrics();
    metrics.add(scrapeOf(1000, 5, 90, 100, 0));
    metrics.add(scrapeOf(1000.5, 6, 2, 100, 0));
    const close = metrics.open();
    expect(metrics.add(scrapeOf(1000, 9, 7, 104, 1)).hasRestarted).toBe(false);
    expect(metrics.add(scrapeOf(2000, 20, 0, 1, 4)).hasRestarted).toBe(true);
    expect(close()).toEqual({
      done: 3 + 20 + 10,
      depth: { peak: 8, end: 1 },
      work_seconds: { count: 10, p50: 1, p90: 2.6, p99: 2.96 },
      process_start_time_seconds: expect.anything(),
    });
  });

  test.each(['<html><body>Not found</body></html>', '{"status": "ok"}'])('are not read from %s', (text) =>
    expect(parseSamples(text)).toBeUndefined(),
  );

  test('give a quantile in the bucket that holds the true one', () => {
    const values = fc.array(fc.integer({ min: 1, max: 100 }), { minLength: 1 });
    const property = fc.property(values, fc.constantFrom(0.5, 0.9, 0.99), (all, share) => {
      const bounds = [Infinity, 100, 50, 10, 5, 1];
      const buckets = new Map(bounds.map((bound) => [bound, all.filter((value) => value <= bound).length]));
      const truth = all.toSorted((a, b) => a - b)[Math.ceil(share * all.length) - 1];
      const bucketOf = (value) => bounds.findLast((bound) => value <= bound);
      expect(bucketOf(quantileOf(buckets, share))).toBe(bucketOf(truth));
    });
    fc.assert(property);
    expect(quantileOf(new Map([[Infinity, 0]]), 0.5)).toBeNull();
  });
});

describe("the API server's metrics", () => {
  const readingOf = (start, slow, throttled) =>
    parseSamples(
      [
        `process_start_time_seconds ${start}\napiserver_storage_size_bytes 4096`,
        `apiserver_flowcontrol_rejected_requests_total{reason="queue-full"} ${throttled}`,
        ...[
          'verb="POST",resource="pods"',
          'verb="LIST",resource="pods"',
          'verb="WATCH",resource="pods"',
          'verb="GET",resource=""',
        ].map((labels) =>
          histogram('apiserver_request_duration_seconds', labels, {
            1: 500,
            2: 500 + slow,
            '+Inf': 500 + slow,
          }),
        ),
      ].join('\n'),
    );

  test('name a verb that missed its objective in the span, and no other', () => {
    const metrics = apiServerMetrics(readingOf(1, 0, 2), readingOf(1, 100, 7));
    expect(metrics).toMatchObject({
      api: { create: { count: 100, p50: 1.5, p99: 1.99 }, get: { count: 0, p99: null }, throttled: 5 },
      etcd: { sizeBytes: 4096 },
    });
    expect(describeSlowVerbs({ metrics })).toEqual([
      "The API server missed Kubernetes' objective for create (p99 1.99 s, against 1 s)",
    ]);
    expect(describeSlowVerbs({ metrics: apiServerMetrics(readingOf(1, 9, 0), readingOf(1, 9, 0)) })).toEqual(
      [],
    );
  });

  test('give no figure if the readings are of two servers, or one is missing', () => {
    expect(apiServerMetrics(readingOf(1, 0, 0), readingOf(50, 9, 9))).toEqual({});
    expect(apiServerMetrics(readingOf(1, 0, 0), undefined)).toEqual({});
  });
});

describe('the log of requests', () => {
  test('is read from where it stood, in whole lines, and across its rotation', () => {
    const line = (auditID, group = 'mine') => `${JSON.stringify({ auditID, user: { groups: [group] } })}\n`;
    const file = save('requests.log', line('earlier'));
    const log = new RequestLog(file, 'mine');
    const read = () => [...log.read()].map(({ auditID }) => auditID);
    appendFileSync(file, line('a') + line('other', 'mine-too') + line('b').slice(0, 9));
    expect(read()).toEqual(['a']);
    appendFileSync(file, line('b').slice(9));
    renameSync(file, `${file}.1`);
    appendFileSync(file, line('c'));
    expect([read(), read()]).toEqual([['b', 'c'], []]);
    log.close();
  });

  test('shows a controller that waits for a list or for its lease', () => {
    const counts = new RequestCounts();
    const after = (verb, resource, stage = 'ResponseComplete', code = 200) => {
      const objectRef = { resource, apiGroup: resource === 'leases' ? 'coordination.k8s.io' : '' };
      counts.add({ auditID: verb, verb, stage, objectRef, responseStatus: { code } });
      return counts.isWaiting;
    };
    expect([after('list', 'pods', 'RequestReceived'), after('list', 'pods')]).toEqual([true, false]);
    expect([
      after('get', 'leases'),
      after('update', 'leases', undefined, 409),
      after('update', 'leases'),
    ]).toEqual([true, true, false]);
    const { lastRequestAt } = counts;
    expect([after('get', 'leases'), counts.lastRequestAt]).toEqual([false, lastRequestAt]);
  });
});

test('a tracked object is timed from each time that it is outside its state', () => {
  const tracked = new TrackedObjects();
  const states = new Map();
  const after = (at, key, obstacle) => {
    const now = obstacle === null ? undefined : { name: 'dbs', obstacle };
    const milestones = tracked.follow({ key, at, isInitial: at === 0, before: states.get(key), now });
    states.set(key, now);
    return milestones.map(({ what, waitedMs }) => `${what} ${waitedMs ?? ''}`.trim()).join();
  };
  expect([after(0, 'old'), after(10, 'old', 'changed'), after(15, 'old', 'busy'), after(40, 'old')]).toEqual([
    '',
    '',
    '',
    'ready 30',
  ]);
  expect([
    after(50, 'new', 'no'),
    after(60, 'new', null),
    after(70, 'quick'),
    after(80, 'quick', null),
  ]).toEqual(['created', 'never', 'created,ready 0', '']);
  after(90, 'stuck', 'no');
  expect([...tracked.outstanding()]).toEqual([{ name: 'dbs', what: 'never' }]);
});
