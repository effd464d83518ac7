import * as z from 'zod';
import type { KubeObject } from '../../api/object.js';
import { apiGroupOf, CRDS, resourceId, STAGES } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { MANAGED_BY, PRODUCT } from '../../fleet/labels.js';
import { discoverVersion } from '../../kube/discovery.js';
import { unless } from '../../kube/http/api-error.js';
import { post } from '../../kube/operations.js';
import type { NodeContext } from '../../kubelet/context.js';
import { specSchema } from '../compile/schema.js';

/** Makes the cluster serve Stages. A CRD that is there already, such as kwok's, stays as it is. */
export async function installStageCrd({ client }: NodeContext): Promise<void> {
  const isServed = async (): Promise<boolean> =>
    (await discoverVersion(client, STAGES.apiVersion)).some(({ kind }) => kind === STAGES.kind);
  if (await isServed()) return;
  await unless([409], post(client, CRDS, stageCrd()));
  await pollUntil(isServed, { intervalMs: 50, timeoutMs: 10_000, signal: client.signal });
}

function stageCrd(): KubeObject {
  const { apiVersion, kind, plural } = STAGES;
  const status = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const version = {
    name: apiVersion.split('/')[1],
    served: true,
    storage: true,
    subresources: { status: {} },
    schema: {
      openAPIV3Schema: { type: 'object', required: ['spec'], properties: { spec: specAsOpenApi(), status } },
    },
    additionalPrinterColumns: [
      { name: 'For', type: 'string', jsonPath: '.spec.resourceRef.kind' },
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ],
  };
  return {
    apiVersion: CRDS.apiVersion,
    kind: CRDS.kind,
    metadata: { name: resourceId(STAGES), labels: { [MANAGED_BY]: PRODUCT } },
    spec: { group: apiGroupOf(apiVersion), scope: 'Cluster', names: { kind, plural }, versions: [version] },
  };
}

function specAsOpenApi(): object {
  const text = z.string();
  const schema = specSchema({
    text,
    checked: () => text,
    flag: z.boolean(),
    count: (most) => z.int().min(0).max(most),
  });
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    // A CRD may not say so. The server refuses or drops an unknown field by itself.
    override({ jsonSchema }) {
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
}
