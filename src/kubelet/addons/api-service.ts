// The APIService by which the API server passes `metrics.k8s.io` on to us. A dead one stalls the deletion of every namespace.
import type { Metadata } from '../../api/object.js';
import { API_SERVICES, type Resource, SERVICES, typeMeta } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { kubeconfigOf } from '../../cluster/paths.js';
import { ClusterError } from '../../errors.js';
import { MANAGED_BY, PRODUCT } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { get, post, remove } from '../../kube/operations.js';
import { fieldsOf, itemsOf } from '../../maps.js';
import { message, option } from '../../message.js';
import { startGuard } from '../../temporary.js';
import type { NodeContext } from '../context.js';
import type { Endpoint } from './endpoint.js';

const API_SERVICE = { name: 'v1beta1.metrics.k8s.io' };
const SERVICE = { name: 'fake-nodes-metrics', namespace: 'kube-system' };
const OURS = { [MANAGED_BY]: PRODUCT };
const TIMEOUT_MS = 15_000;

/** Returns when the API is served. Another metrics server is left in its place. */
export async function registerMetricsApi(
  { client, activity }: NodeContext,
  { cluster, port }: Endpoint,
): Promise<void> {
  await withdrawMetricsApi(client);
  if (await get(client, API_SERVICES, API_SERVICE)) {
    activity.tell(
      message`${API_SERVICE.name} belongs to another server, so ${option('with', 'metrics')} does nothing. Delete that APIService, and restart`,
    );
    return;
  }
  const spec = { type: 'ExternalName', externalName: 'localhost' };
  const service = { ...typeMeta(SERVICES), metadata: { ...SERVICE, labels: OURS }, spec };
  await unless([409], post(client, SERVICES, service));
  await post(client, API_SERVICES, {
    ...typeMeta(API_SERVICES),
    metadata: { ...API_SERVICE, labels: OURS },
    spec: {
      ...{ group: 'metrics.k8s.io', version: 'v1beta1', groupPriorityMinimum: 100, versionPriority: 100 },
      service: { ...SERVICE, port },
      // The API server would check the Service's name, which our certificate lacks. It sends us no secret.
      insecureSkipTLSVerify: true,
    },
  });

  let live = await get(client, API_SERVICES, API_SERVICE);
  // If this process is killed, a guard process removes the APIService.
  startGuard(['metrics-api', kubeconfigOf(cluster), live?.metadata.uid ?? '']);
  const isAvailable = async (): Promise<boolean> => {
    live = await get(client, API_SERVICES, API_SERVICE);
    return client.signal.aborted || itemsOf(fieldsOf(live?.status).conditions)[0]?.status === 'True';
  };
  if (!(await pollUntil(isAvailable, { intervalMs: 50, timeoutMs: TIMEOUT_MS })))
    throw new ClusterError(`the API server does not reach the metrics: ${JSON.stringify(live?.status)}`);
}

/** Removes the APIService if it is ours and, given a uid, still the same one. */
export function withdrawMetricsApi(client: Client, uid?: string): Promise<void> {
  return removeIfOurs(client, API_SERVICES, { ...API_SERVICE, uid });
}

/** As `withdrawMetricsApi`, for a cluster that is to have no metrics. */
export async function removeMetricsApi(client: Client): Promise<void> {
  await Promise.all([withdrawMetricsApi(client), removeIfOurs(client, SERVICES, SERVICE)]);
}

async function removeIfOurs(
  client: Client,
  resource: Resource,
  wanted: Metadata & { uid?: string },
): Promise<void> {
  const { metadata } = (await get(client, resource, wanted)) ?? {};
  if (metadata?.labels?.[MANAGED_BY] === PRODUCT)
    await unless([404, 409], remove(client, resource, { ...wanted, uid: wanted.uid ?? metadata.uid }));
}
