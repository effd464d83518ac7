// Asks the API server directly, so that no check rests on the code under test.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { clusterFolder } from '../../src/cluster/paths.js';
import { readState, serverOf } from '../../src/cluster/state.js';
import { entryOf } from '../../src/maps.js';

export const inCluster = (...path) => join(clusterFolder('default'), ...path);
export const pki = (name) => readFileSync(inCluster('pki', name));
export const server = () => serverOf(readState('default'));

export const adminAgent = () =>
  new Agent({ keepAlive: true, ca: pki('ca.crt'), cert: pki('admin.crt'), key: pki('admin.key') });
const agents = new Map();

export async function api(path, method = 'GET', body = undefined, tolerated = []) {
  const payload = body ? JSON.stringify(body) : '';
  const headers = {
    'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    'content-length': Buffer.byteLength(payload),
  };
  const agent = entryOf(agents, String(pki('ca.crt')), adminAgent);
  const reply = await new Promise((resolve, reject) => {
    request(server() + path, { method, headers, agent }, resolve)
      .on('error', reject)
      .end(payload);
  });
  const content = await text(reply);
  if (!tolerated.includes(reply.statusCode)) expect(reply.statusCode, content).toBeLessThan(300);
  return reply.headers['content-type'].includes('json') ? JSON.parse(content) : content;
}

export async function select(resource, selector) {
  const path = resource.includes('/') ? `/apis/${resource}` : `/api/v1/${resource}`;
  return (await api(`${path}?labelSelector=${encodeURIComponent(selector)}`)).items;
}

export const membersOf = (fleet, resource = 'nodes') => select(resource, `fake-nodes/fleet=${fleet}`);
export const names = (objects) => objects.map(({ metadata }) => metadata.name);
export const nodeNames = (fleet, count) =>
  Array.from({ length: count }, (_, n) => `${fleet}-node-${String(n).padStart(6, '0')}`);
export const condition = (object, type = 'Ready') =>
  object.status?.conditions?.find((each) => each.type === type)?.status;
/** It lasts until the test ends, since a cluster that has one is treated as shared. */
export function addRealNode(name, status = {}, spec = {}) {
  onTestFinished(() => api(`/api/v1/nodes/${name}`, 'DELETE', undefined, [404]));
  return api('/api/v1/nodes', 'POST', { metadata: { name }, status, spec });
}

/** The API server's own count of requests whose labels all match. */
export async function requestCount(...labels) {
  return (await api('/metrics'))
    .split('\n')
    .filter(
      (line) => line.startsWith('apiserver_request_total{') && labels.every((label) => line.match(label)),
    )
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export const ALL_RULES = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

/** The token of a new ServiceAccount that has these rules. */
export async function addAccount(name, rules = ALL_RULES) {
  const [rbac, metadata] = ['/apis/rbac.authorization.k8s.io/v1', { name }];
  await api('/api/v1/namespaces/default/serviceaccounts', 'POST', { metadata });
  await api(`${rbac}/clusterroles`, 'POST', { metadata, rules });
  await api(`${rbac}/clusterrolebindings`, 'POST', {
    metadata,
    roleRef: { kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name, namespace: 'default' }],
  });
  return tokenOf(name);
}

export async function tokenOf(account) {
  return (await api(`/api/v1/namespaces/default/serviceaccounts/${account}/token`, 'POST', {})).status.token;
}

export const adminUser = () => ({
  'client-certificate-data': pki('admin.crt').toString('base64'),
  'client-key-data': pki('admin.key').toString('base64'),
});

export function kubeconfigOf(user, cluster = {}, name = 'test') {
  return {
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [
      {
        name,
        cluster: {
          server: server(),
          'certificate-authority-data': pki('ca.crt').toString('base64'),
          ...cluster,
        },
      },
    ],
    users: [{ name, user }],
  };
}
