import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { beforeAll, expect } from 'vitest';
import { stopDaemon } from '../../src/cluster/daemon.js';
import { readState, serverOf } from '../../src/cluster/state.js';
import { output } from './cli.js';
import { inHome, save } from './files.js';

export const pki = (name) => readFileSync(inHome('.fake-nodes/clusters/default/pki', name));
export const server = () => serverOf(readState('default'));
export const kill = (component) => stopDaemon(readState('default').processes[component], 0);

/**
 * Starts a real control plane for this test file, and makes it the current context.
 * `parts` lists what runs beside etcd and the API server; `args` holds more flags for each component.
 */
export function useCluster(parts = [], args = {}, documents = []) {
  beforeAll(async () => {
    const kwokctl = {
      kind: 'KwokctlConfiguration',
      options: {
        disableKubeControllerManager: !parts.includes('controllers'),
        disableKubeScheduler: !parts.includes('scheduler'),
      },
      componentsPatches: Object.entries({ etcd: { 'unsafe-no-fsync': true }, ...args }).map(
        ([name, flags]) => ({
          name,
          extraArgs: Object.entries(flags).map(([key, value]) => ({ key, value })),
        }),
      ),
    };
    const config = save(
      'cluster.yaml',
      [kwokctl, ...documents].map((each) => JSON.stringify(each)).join('\n---\n'),
    );
    await output(['cluster', 'up', '-f', config]);
    if (!parts.includes('run')) await kill('run');
    process.env.KUBECONFIG = inHome('.fake-nodes/clusters/default/kubeconfig');
  });
}

export async function restartApiServer() {
  await kill('kube-apiserver');
  await output('cluster up');
  await kill('run');
}

export const adminAgent = () =>
  new Agent({ keepAlive: true, ca: pki('ca.crt'), cert: pki('admin.crt'), key: pki('admin.key') });
let agent;

/** Asks the API server directly, so that no check rests on the code under test. */
export async function api(path, method = 'GET', body = undefined) {
  const payload = body ? JSON.stringify(body) : '';
  const headers = {
    'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    'content-length': Buffer.byteLength(payload),
  };
  agent ??= adminAgent();
  const reply = await new Promise((resolve, reject) => {
    request(server() + path, { method, headers, agent }, resolve)
      .on('error', reject)
      .end(payload);
  });
  const content = await text(reply);
  expect(reply.statusCode, content).toBeLessThan(300);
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
export const addRealNode = (name, status = {}) =>
  api('/api/v1/nodes', 'POST', { metadata: { name }, status });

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
