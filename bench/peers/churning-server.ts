// A cluster in which pods come, run and go as fast as a watcher reads, with 1,000 alive at a time. Prints its port.
// `/churn?pods=N` answers when so many have been made.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';

const LIVE = 1000;
const READY = [{ type: 'Ready', status: 'True' }];
const NODE = {
  metadata: { name: 'node', resourceVersion: '1' },
  status: { conditions: READY, allocatable: { cpu: '1000' } },
};

const live = new Map<number, object>();
let version = 1;
let watcher: ServerResponse | undefined;

function event(type: string, index: number, isRunning: boolean): string {
  const metadata = {
    name: `pod-${index}`,
    namespace: 'default',
    uid: `uid-${index}`,
    resourceVersion: String(++version),
  };
  const spec = {
    containers: [{ resources: { requests: { cpu: '100m' } } }],
    nodeName: isRunning ? NODE.metadata.name : undefined,
  };
  const object = { metadata, spec, status: isRunning ? { phase: 'Running', conditions: READY } : {} };
  if (type === 'DELETED') live.delete(index);
  else live.set(index, object);
  return `${JSON.stringify({ type, object })}\n`;
}

async function churn(pods: number): Promise<void> {
  for (let index = 0; watcher && index < pods; index++) {
    const life = event('ADDED', index, false) + event('MODIFIED', index, true);
    const death = index >= LIVE ? event('DELETED', index - LIVE, true) : '';
    if (!watcher.write(life + death)) await once(watcher, 'drain');
  }
}

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
  const isPods = pathname.endsWith('/pods');
  if (pathname === '/churn') void churn(Number(searchParams.get('pods'))).then(() => response.end());
  else if (searchParams.has('watch')) {
    response.flushHeaders();
    if (isPods) watcher = response;
  } else {
    const metadata = { resourceVersion: String(isPods ? version : 1) };
    const items = isPods ? [...live.values()] : pathname.endsWith('/nodes') ? [NODE] : [];
    response.end(JSON.stringify({ gitVersion: 'v1.34.0', metadata, items }));
  }
}).listen(0, '127.0.0.1', () => {
  console.log((server.address() as { port: number }).port);
});
