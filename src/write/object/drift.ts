import { isDeepStrictEqual } from 'node:util';
import type { Live, KubeObject } from '../../api/object.js';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../api/placement.js';
import { isQuantity, parseQuantity } from '../../api/quantity.js';
import { type Resource, PODS, JOBS } from '../../api/resource.js';
import { fleetSelector } from '../../fleet/labels.js';
import type { Client } from '../../kube/http/client.js';
import { listWherePermitted } from '../../kube/list.js';
import {
  type Fields,
  fieldsOf,
  itemsOf,
  isFields,
  deepMerge,
  mapValues,
  omit,
  withoutEmpty,
} from '../../maps.js';

// What others have changed in the fields that the fleet sets. The stored hash tells only whether the config has changed.

/** What is kept of a live object, to compare it with the config. */
export interface LiveBody {
  body: Fields;
  delegated: Fields;
}

/** The bodies of the fleet's objects of one kind, by uid. Pods are left out, since their spec cannot drift. */
export async function listBodies(
  client: Client,
  resource: Resource,
  fleet: string,
  namespaces: string[],
): Promise<Map<string, LiveBody>> {
  if (resource === PODS) return new Map();
  const pick = (item: Live): [string, LiveBody] => {
    const live = { ...item, kind: resource.kind };
    return [live.metadata.uid, { body: bodyOf(live), delegated: delegatedIn(live) }];
  };
  const query = { labelSelector: fleetSelector(fleet), namespaces };
  return new Map(await listWherePermitted(client, resource, query, pick));
}

/** What to patch a live object with if it lacks something that the fleet sets, or else nothing. What others have added is no drift. */
export function correctionFor(live: LiveBody | undefined, desired: KubeObject): KubeObject | undefined {
  if (!live) return undefined;
  const wanted =
    Object.keys(live.delegated).length > 0 ? deepMerge(desired, { spec: live.delegated }) : desired;
  return holds(live.body, bodyOf(wanted), '') ? undefined : wanted;
}

function bodyOf({ apiVersion: _version, kind, metadata: _metadata, status, ...body }: KubeObject): Fields {
  if (kind === 'Secret') {
    // The server stores `stringData` as `data`.
    const encoded = mapValues(fieldsOf(body.stringData), (text) =>
      Buffer.from(String(text)).toString('base64'),
    );
    return { ...omit(body, ['stringData']), data: { ...fieldsOf(body.data), ...encoded } };
  }
  if (kind !== 'Node') return body;
  const { capacity, allocatable } = fieldsOf(status);
  const taints = itemsOf(fieldsOf(body.spec).taints).filter(
    ({ key }) => key !== NOT_READY_TAINT && key !== UNREACHABLE_TAINT,
  );
  return { spec: { taints }, status: { capacity, allocatable } };
}

/** The fields of a spec that a controller is meant to change: an autoscaler sets replicas, and a queue suspends and resumes a Job. */
function delegatedIn({ kind, metadata, spec }: Live): Fields {
  const { replicas, suspend } = fieldsOf(spec);
  const isAutoscaled = itemsOf(fieldsOf(metadata).managedFields).some(
    ({ manager, subresource }) => subresource === 'scale' && !String(manager).startsWith('kubectl'),
  );
  return withoutEmpty({
    replicas: isAutoscaled ? replicas : undefined,
    suspend: kind === JOBS.kind ? suspend : undefined,
  });
}

const QUANTITY_PATH = /\.(requests|limits|capacity|allocatable|hard|overhead|podFixed|target|emptyDir)\./;

/** Whether `live` has all of `desired`, allowing for defaults, omitted zero values, respelt quantities and added list items. */
function holds(live: unknown, desired: unknown, path: string): boolean {
  if (desired === undefined || desired === null || live === desired) return true;
  if (Array.isArray(desired)) {
    const items: unknown[] = Array.isArray(live) ? live : [];
    return desired.every(isFields)
      ? desired.every((item) => items.some((has) => holds(has, item, path)))
      : isDeepStrictEqual(items, desired);
  }
  if (isFields(desired))
    return Object.entries(desired).every(([key, value]) =>
      holds(fieldsOf(live)[key], value, `${path}.${key}`),
    );
  if (live === undefined) return !desired;
  const [a = '', b = ''] = [live, desired].map(String);
  return QUANTITY_PATH.test(path) && isQuantity(a) && isQuantity(b) && parseQuantity(a) === parseQuantity(b);
}
