import type { CoreV1Event } from '@kubernetes/client-node';
import { keyOf, type Wire } from '../api/object.js';
import { WORKLOADS, EVENTS, workloadId } from '../api/resource.js';
import { unlessError } from '../errors.js';
import { ApiError } from '../kube/http/api-error.js';
import { withoutRetries } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { listWherePermitted } from '../kube/list.js';
import type { Obstacle } from './readiness.js';

/**
 * The obstacles, with the reason for which a workload's controller could not create its pods, where there is one.
 * Every controller reports that in an event, whereas only some have a condition for it.
 */
export async function withCreateFailures(connection: Connection, obstacles: Obstacle[]): Promise<Obstacle[]> {
  const workloads = obstacles.filter(({ kind }) => WORKLOADS.some((resource) => resource.kind === kind));
  if (workloads.length === 0) return obstacles;
  const namespaces = [...new Set(workloads.map(({ key }) => key.slice(0, key.indexOf('/'))))];
  const reasons = new Map(await listFailures(connection, namespaces));
  return obstacles.map((obstacle) => {
    const reason = reasons.get(workloadId(obstacle.kind, obstacle.key));
    return reason === undefined || !/pods are ready$|is running$/.test(obstacle.cause)
      ? obstacle
      : { ...obstacle, cause: `${obstacle.cause}: ${reason}` };
  });
}

/** The message of each `FailedCreate` event by `workloadId`, the latest last. */
async function listFailures(connection: Connection, namespaces: string[]): Promise<[string, string][]> {
  const pick = (event: Wire<CoreV1Event>): { ids: string[]; message: string; at: string } => {
    const { involvedObject, message = '', lastTimestamp: at = '' } = event;
    const { kind = '', name = '', namespace } = involvedObject;
    const ids = [workloadId(kind, keyOf({ namespace, name }))];
    if (kind === 'ReplicaSet')
      ids.push(workloadId('Deployment', keyOf({ namespace, name: name.replace(/-\w+$/, '') })));
    return { ids, message, at };
  };
  const query = { fieldSelector: 'reason=FailedCreate', namespaces };
  const events = await unlessError(
    ApiError,
    listWherePermitted(withoutRetries(connection), EVENTS, query, pick),
  );
  return (events ?? [])
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
    .flatMap(({ ids, message }) => ids.map((id): [string, string] => [id, message]));
}
