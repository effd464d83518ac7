// A small operator. It creates a pod for each Database, and marks the Database Ready when that pod is Ready.
//   fake-nodes profile --install examples/operator/manifests -- node examples/operator/operator.js
// Like many operators, it caches every pod of the cluster. With --own-pods, it caches only the pods that it created.
import { Agent } from 'node:https';
import * as k8s from '@kubernetes/client-node';

const DATABASES = { group: 'example.com', version: 'v1', plural: 'databases' };
const OWNER_LABEL = 'example.com/database';
const WORKERS = 8;
const RETRY_MS = 1000;

const config = new k8s.KubeConfig();
config.loadFromDefault();
keepConnectionsAlive(config);
const core = config.makeApiClient(k8s.CoreV1Api);
const custom = config.makeApiClient(k8s.CustomObjectsApi);

const labelSelector = process.argv.includes('--own-pods') ? OWNER_LABEL : undefined;
const pods = k8s.makeInformer(
  config,
  '/api/v1/pods',
  () => core.listPodForAllNamespaces({ labelSelector }),
  labelSelector,
);
const databases = k8s.makeInformer(config, '/apis/example.com/v1/databases', () =>
  custom.listCustomObjectForAllNamespaces(DATABASES),
);

/** The Databases to reconcile, and those that a worker has, as `namespace/name`. */
const queue = new Set();
const active = new Set();

await follow(pods, ({ metadata }) => metadata.labels?.[OWNER_LABEL]);
await follow(databases, ({ metadata }) => metadata.name);
console.log('The caches are filled.');

/** Starts an informer, and queues the Database that each change is about. */
async function follow(informer, databaseOf) {
  informer.on(
    'change',
    (object) => databaseOf(object) && enqueue(`${object.metadata.namespace}/${databaseOf(object)}`),
  );
  informer.on('error', (error) => {
    console.error(error.message);
    setTimeout(() => informer.start(), RETRY_MS);
  });
  await informer.start();
}

function enqueue(key) {
  queue.add(key);
  dispatch();
}

function dispatch() {
  for (const key of queue) {
    if (active.size === WORKERS) return;
    if (active.has(key)) continue;
    queue.delete(key);
    active.add(key);
    reconcile(...key.split('/'))
      .catch((error) => {
        console.error(`${key}: ${error.message}`);
        setTimeout(enqueue, RETRY_MS, key);
      })
      .finally(() => {
        active.delete(key);
        dispatch();
      });
  }
}

async function reconcile(namespace, name) {
  const database = databases.get(name, namespace);
  if (!database || database.metadata.deletionTimestamp) return;
  const pod = pods.get(name, namespace);
  if (!pod) return createPod(database);

  const status = readyConditionOf(pod)?.status ?? 'False';
  const observedGeneration = database.metadata.generation;
  const present = readyConditionOf(database) ?? { status: 'False', observedGeneration };
  if (present.status === status && present.observedGeneration === observedGeneration) return;
  const body = { status: { conditions: [{ type: 'Ready', status, observedGeneration }] } };
  const asMergePatch = k8s.setHeaderOptions('Content-Type', k8s.PatchStrategy.MergePatch);
  await custom.patchNamespacedCustomObjectStatus({ ...DATABASES, namespace, name, body }, asMergePatch);
}

async function createPod({ apiVersion, kind, metadata: { namespace, name, uid }, spec }) {
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  const body = {
    metadata: { name, labels: { [OWNER_LABEL]: name }, ownerReferences },
    spec: { containers: [{ name: 'database', image: `${spec.engine}:${spec.version}` }] },
  };
  await core.createNamespacedPod({ namespace, body }).catch((error) => {
    // The cache may not show a pod that was just made.
    if (error.code !== 409) throw error;
  });
}

function readyConditionOf({ status }) {
  return status?.conditions?.find(({ type }) => type === 'Ready');
}

/** By default, the client opens a connection for each request. */
function keepConnectionsAlive(kubeConfig) {
  const authenticate = kubeConfig.applySecurityAuthentication.bind(kubeConfig);
  let agent;
  kubeConfig.applySecurityAuthentication = async (request) => {
    await authenticate(request);
    request.setAgent((agent ??= new Agent({ ...request.getAgent().options, keepAlive: true })));
  };
}
