import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { codeOf, InputError } from '../errors.js';
import type { Activity } from './activity.js';

export interface KubeletStats {
  nodes: number;
  pods: number;
  strayPods: number;
  podsWithoutAddress: number;
  queued: number;
  writes: Activity['writes'];
  stages: Activity['stages'];
  errors: number;
}

/** Serves `/metrics` for Prometheus and `/healthz`, on loopback. */
export async function serveMetrics(port: number, stats: () => KubeletStats): Promise<Server> {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 1000 });
  const gauge = (name: string, help: string, read: (now: KubeletStats) => number): Gauge =>
    new Gauge({
      name: `fake_nodes_${name}`,
      help,
      registers,
      collect() {
        this.set(read(stats()));
      },
    });
  gauge('nodes', 'Nodes that this process acts for.', (now) => now.nodes);
  gauge('pods', 'Pods bound to those nodes.', (now) => now.pods);
  gauge('pods_stray', 'Pods left Pending because they only tolerate every taint.', (now) => now.strayPods);
  gauge(
    'pods_without_address',
    'Pods left Pending because their range is full.',
    (now) => now.podsWithoutAddress,
  );
  gauge('queue_length', 'Objects that wait in the work queues.', (now) => now.queued);
  new Counter({
    name: 'fake_nodes_writes_total',
    help: 'Writes to the API server, by what they were for. Those that failed count under "error".',
    labelNames: ['type'],
    registers,
    collect() {
      const { writes, errors } = stats();
      this.reset();
      for (const [type, count] of Object.entries({ ...writes, error: errors })) this.inc({ type }, count);
    },
  });
  new Counter({
    name: 'fake_nodes_stages_total',
    help: 'Times that a Stage was played, failed on an object, or was slowed for being in a loop.',
    labelNames: ['stage', 'outcome'],
    registers,
    collect() {
      this.reset();
      for (const [stage, counts] of stats().stages)
        for (const [outcome, count] of Object.entries(counts)) this.inc({ stage, outcome }, count);
    },
  });

  const server = createServer(({ url }, response) => {
    if (url !== '/metrics') response.writeHead(url === '/healthz' ? 200 : 404).end();
    else
      void registry
        .metrics()
        .then((text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text));
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new InputError(`cannot serve metrics on port ${port} (${String(codeOf(error))})`, { cause: error });
  }
  return server;
}
