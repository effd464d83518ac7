// A controller whose right answers are known. It lists and watches Pods and Widgets once each, holds BYTES of memory for
// each pod, and marks each Widget Ready after DELAY_MS, by one patch. Other variables make it serve, or misbehave.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { send, write } from './controller-client.js';

const { BYTES = 0, DELAY_MS = 0, PORT, WEBHOOK_PORT, FINALIZER, DIE_AT, DEATH, CHILD } = process.env;
const held = new Map();
const reconciled = new Set();

if (CHILD)
  spawn(process.execPath, ['-e', 'setInterval(() => 0, 1e6)', CHILD], { detached: true, stdio: 'ignore' });
if (WEBHOOK_PORT) serveWebhook();
setInterval(() => undefined, 1e6);
await follow('/api/v1/pods', notePod);
await follow('/apis/example.com/v1/widgets', noteWidget);
if (PORT) createServer((_, response) => response.end(metrics())).listen(PORT, '127.0.0.1');

async function follow(path, note) {
  const { items, metadata, message } = await json(await send('GET', path)).catch(() => ({
    message: `no ${path}`,
  }));
  if (!items) return console.error(message);
  for (const object of items) note(object, 'ADDED');
  await watch(path, metadata.resourceVersion, note);
}

/** The API server cuts a watch that falls behind in a burst, so it is resumed, as an informer would do. */
async function watch(path, version, note) {
  const input = await send('GET', `${path}?watch=1&resourceVersion=${version}`);
  if (input.statusCode !== 200) return;
  createInterface({ input })
    .on('line', (line) => {
      const { object, type } = JSON.parse(line);
      version = object.metadata.resourceVersion;
      note(object, type);
    })
    .on('close', () => watch(path, version, note));
}

function notePod({ metadata: { uid } }, type) {
  if (type === 'DELETED' && DEATH === 'deletion') process.exit(8);
  if (type === 'DELETED') held.delete(uid);
  else if (!held.has(uid)) held.set(uid, Buffer.alloc(Number(BYTES), 1));
  if (held.size < Number(DIE_AT ?? Infinity) || type !== 'ADDED' || !held.has(uid)) return;
  console.error(`my last words, at ${held.size} pods`);
  if (DEATH === 'killed') process.kill(process.pid, 'SIGKILL');
  if (DEATH === 'heap') for (const hoard = []; ;) hoard.push({ length: hoard.length });
  process.exit(7);
}

async function noteWidget({ metadata: { namespace, name, uid, deletionTimestamp }, spec, status }, type) {
  const path = `/apis/example.com/v1/namespaces/${namespace}/widgets/${name}`;
  const patch = (body) => write('PATCH', path, body);
  if (deletionTimestamp && type !== 'DELETED') return patch({ metadata: { finalizers: null } });
  if (status || spec?.isIgnored || reconciled.has(uid)) return;
  reconciled.add(uid);
  await sleep(Number(DELAY_MS));
  await patch({
    metadata: { finalizers: FINALIZER && [FINALIZER] },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });
}

/** Every reconcile is said to take between 0.1 and 0.5 s. */
function metrics() {
  const { user: userTime, system } = process.cpuUsage();
  const buckets = Object.entries({ 0.1: 0, 0.5: reconciled.size, '+Inf': reconciled.size });
  return `# TYPE process_resident_memory_bytes gauge
process_resident_memory_bytes ${process.memoryUsage.rss()}
process_cpu_seconds_total ${(userTime + system) / 1e6}
process_start_time_seconds ${performance.timeOrigin / 1000}
widgets_total ${reconciled.size}
workqueue_depth{name="pods"} ${held.size}
# TYPE controller_runtime_reconcile_time_seconds histogram
${buckets.map(([le, count]) => `controller_runtime_reconcile_time_seconds_bucket{le="${le}"} ${count}`).join('\n')}
`;
}

/** Labels each object that it is asked about with the path that it was asked at. */
function serveWebhook() {
  const folder = process.env.CERT_DIR ?? `${process.env.TMPDIR}/k8s-webhook-server/serving-certs`;
  const tls = { cert: readFileSync(`${folder}/tls.crt`), key: readFileSync(`${folder}/tls.key`) };
  createSecureServer(tls, async (incoming, response) => {
    const review = await json(incoming);
    const value = incoming.url.slice(1).replace(/\?.*/, '');
    const patch = btoa(JSON.stringify([{ op: 'add', path: '/metadata/labels/admitted', value }]));
    const answer = { uid: review.request.uid, allowed: true, patchType: 'JSONPatch', patch };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, request: undefined, response: answer }));
  }).listen(WEBHOOK_PORT, '127.0.0.1');
}
