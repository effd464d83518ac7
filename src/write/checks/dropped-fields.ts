// An API server refuses a field that it does not know, but drops in silence one whose feature gate is off.
import { randomUUID } from 'node:crypto';
import { droppedPaths, fieldPathsOf } from '../../api/field-paths.js';
import { type KubeObject, type Live, typeId } from '../../api/object.js';
import { placed, POD_TEMPLATES, PODS, type Resource, typeMeta } from '../../api/resource.js';
import { discoverKind, unlessBroken } from '../../kube/discovery.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { postAsDryRun } from '../../kube/operations.js';
import { type Fields, fieldsOf } from '../../maps.js';
import { ForeignObjects } from './foreign.js';
import { type Finding, nameOfObject, PlannedObjects } from './planned.js';

/** How many objects of a group are searched for fields that the earlier ones lack. */
const TRIED = 1000;

/** The server moves a Secret's stringData to its data. Metadata has no gates, and a status is not the user's to ask for. */
const EXEMPT = /^(stringData|metadata|status)\b/;

export async function findDroppedFields(
  planned: PlannedObjects,
  { client }: ForeignObjects,
): Promise<Finding[]> {
  const objects: string[] = [];
  for (const group of planned.groups(() => true).filter(({ varies }) => varies)) {
    const resource = await unlessBroken(client, (lister) => discoverKind(lister, group));
    const tried = new Set<string>();
    for (let index = 0; resource && index < Math.min(group.count, TRIED); index++) {
      const object = placed(group.objectAt(index), resource, client.connection.target.namespace);
      const fresh = [...fieldPathsOf(object)].filter((path) => !tried.has(path) && !EXEMPT.test(path));
      if (fresh.length === 0) continue;
      for (const path of fresh) tried.add(path);
      const stored = await storeOnTrial(client, resource, object);
      objects.push(
        ...droppedPaths(fresh, stored ?? object).map((path) => `${path} of ${nameOfObject(object)}`),
      );
    }
  }
  return [
    { problem: 'the API server would drop these fields, as it does when their feature gate is off', objects },
  ];
}

/** The object as the server would store it. Undefined if it refuses: the real write then says why. */
async function storeOnTrial(
  client: Client,
  resource: Resource,
  object: KubeObject,
): Promise<Fields | undefined> {
  const attempt = (as: Resource, body: KubeObject): Promise<Live | undefined> =>
    unless(
      [400, 403, 404, 405, 409, 413, 422, 500],
      postAsDryRun({ ...client, isFinal: ({ status }) => status === 500 }, as, body),
    );
  // The name may be taken by an earlier run, and the namespace may be one that the fleet has yet to make.
  const metadata = {
    ...object.metadata,
    name: `dry-run-${randomUUID().slice(0, 8)}`,
    namespace: object.metadata.namespace && client.connection.target.namespace,
  };
  const stored = (await attempt(resource, object)) ?? (await attempt(resource, { ...object, metadata }));
  if (stored || typeId(resource) !== typeId(PODS)) return stored;
  // A pod needs its account and its classes to exist, and a template of it does not.
  const holder = await attempt(POD_TEMPLATES, {
    ...typeMeta(POD_TEMPLATES),
    metadata,
    template: { spec: object.spec },
  });
  return holder && { ...object, spec: fieldsOf(holder.template).spec };
}
