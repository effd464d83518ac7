// An autoscaler and a queue whose right answers can be worked out. The first argument says which this is.
//
// The autoscaler adds one node of one core for each unschedulable pod, START_MS after it sees the pod, and deletes a node
// that has been empty for IDLE_MS. As real ones do, it makes no node for a pod that selects a label, and guards its nodes
// with a finalizer. The queue lets one Job run at a time, the oldest first, and lifts scheduling gates after GATE_MS.
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { send, write } from './controller-client.js';

const { START_MS = 0, IDLE_MS = Infinity, GATE_MS = 0, ANNOTATION = 'fake' } = process.env;

/** Keeps the objects of a kind by one watch, so that the controller makes no request while nothing happens. */
async function follow(path) {
  const { items, metadata } = await json(await send('GET', path));
  const objects = new Map(items.map((item) => [item.metadata.uid, item]));
  const watch = async (version) => {
    let rest = '';
    for await (const chunk of (await send('GET', `${path}?watch=1&resourceVersion=${version}`)).setEncoding(
      'utf8',
    )) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop();
      for (const { type, object } of lines.map((line) => JSON.parse(line))) {
        version = object.metadata.resourceVersion;
        if (type === 'DELETED') objects.delete(object.metadata.uid);
        else objects.set(object.metadata.uid, object);
      }
    }
    return watch(version);
  };
  void watch(metadata.resourceVersion);
  return () => [...objects.values()];
}

/** Says whether something has been so for this long, and only once. */
const since = new Map();
function isDue(what, ms) {
  if (!since.has(what)) since.set(what, performance.now());
  return performance.now() - since.get(what) >= Number(ms) && Boolean(since.set(what, Infinity));
}

const pods = await follow('/api/v1/pods');
const step = await { autoscaler, queue }[process.argv[2]]();
for (;;) await Promise.all([step(), sleep(20)]);

async function autoscaler() {
  const nodes = await follow('/api/v1/nodes');
  const room = { cpu: '1', memory: '1Gi', pods: '10' };
  const node = {
    metadata: {
      generateName: 'auto-',
      labels: { 'eks-node-viewer/instance-price': '3600', scaled: 'true' },
      annotations: { 'kwok.x-k8s.io/node': ANNOTATION },
      finalizers: ['example.com/autoscaler'],
    },
    spec: { unschedulable: ANNOTATION !== 'fake' },
    status: { capacity: room, allocatable: room },
  };
  return async () => {
    for (const { metadata, spec, status } of pods()) {
      const isRefused = status.conditions?.some(({ reason }) => reason === 'Unschedulable');
      if (isRefused && !spec.nodeSelector && isDue(`pod ${metadata.uid}`, START_MS))
        await write('POST', '/api/v1/nodes', node);
    }
    for (const { metadata } of nodes().filter((each) => each.metadata.labels?.scaled)) {
      const path = `/api/v1/nodes/${metadata.name}`;
      if (metadata.deletionTimestamp) {
        if (isDue(`end ${metadata.uid}`, 0)) await write('PATCH', path, { metadata: { finalizers: null } });
      } else if (pods().some(({ spec }) => spec.nodeName === metadata.name))
        since.set(`used ${metadata.uid}`, 0);
      else if (since.has(`used ${metadata.uid}`) && isDue(`empty ${metadata.uid}`, IDLE_MS))
        await write('DELETE', path);
    }
  };
}

async function queue() {
  const jobs = await follow('/apis/batch/v1/jobs');
  const pathOf = (prefix, plural, { namespace, name }) =>
    `${prefix}/namespaces/${namespace}/${plural}/${name}`;
  return async () => {
    const first = jobs().find(({ status }) => !status.completionTime);
    if (first?.spec.suspend && isDue(first.metadata.uid, 0))
      await write('PATCH', pathOf('/apis/batch/v1', 'jobs', first.metadata), { spec: { suspend: false } });
    for (const { metadata, spec } of pods())
      if (spec.schedulingGates && isDue(metadata.uid, GATE_MS))
        await write('PATCH', pathOf('/api/v1', 'pods', metadata), { spec: { schedulingGates: null } });
  };
}
