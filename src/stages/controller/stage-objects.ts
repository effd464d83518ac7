import * as z from 'zod';
import type { KubeObject, Live } from '../../api/object.js';
import { apiGroupOf, CRDS, resourceId, STAGES, typeMeta } from '../../api/resource.js';
import { pollUntil } from '../../clock.js';
import { chooseAddons } from '../../config/addons.js';
import { InputError } from '../../errors.js';
import { MANAGED_BY, PRODUCT } from '../../fleet/labels.js';
import { discoverKind } from '../../kube/discovery.js';
import { unless } from '../../kube/http/api-error.js';
import { withoutManagedFields } from '../../kube/list.js';
import { post } from '../../kube/operations.js';
import type { Informer } from '../../kube/watch/informer.js';
import type { NodeContext } from '../../kubelet/context.js';
import { specSchema } from '../compile/schema.js';
import type { Stage } from '../compile/stage.js';
import type { StageContext } from './context.js';
import { compileNamed } from './stage-set.js';
import { watchKind } from './watch-kind.js';

/** Keeps the set in step with the Stages in the cluster. Resolves when those are known, or known to be out of reach. */
export async function followStageObjects(context: StageContext): Promise<void> {
  const { config, isAdmin, activity, start } = context;
  if (isAdmin || chooseAddons(config.with).includes('stages')) await installStageCrd(context);
  let obstacle: string | undefined;
  await new Promise<void>((known) => {
    const following = watchKind<Live>(context, {
      target: STAGES,
      keep: ({ metadata, spec }: Live) => withoutManagedFields({ ...typeMeta(STAGES), metadata, spec }),
      use(objects) {
        obstacle = undefined;
        known(syncStageSet(context, objects));
      },
      onObstacle(cause) {
        obstacle = `Stages in the cluster are not followed yet: ${cause}`;
        activity.warn('Stage objects', () => obstacle);
        known();
      },
    });
    start(following.finally(known));
  });
}

/** Resolves when the set holds what the first list had. */
function syncStageSet(context: StageContext, objects: Informer<Live>): Promise<void> {
  const compiled = new Map<string, Promise<Stage | undefined>>();
  let latestUpdate = 0;
  const publish = async (): Promise<void> => {
    const own = ++latestUpdate;
    const stages = await Promise.all(compiled.values());
    if (own === latestUpdate) context.set.replaceObjects(stages.filter((stage) => stage !== undefined));
  };
  objects.subscribe({
    onChange({ key, before, now, isInitial }) {
      const versionOf = (stage?: Live): string =>
        `${stage?.metadata.uid ?? ''} ${stage?.metadata.generation ?? 0}`;
      if (versionOf(before) === versionOf(now)) return;
      if (now) compiled.set(key, compileOrWarn(context, now));
      else compiled.delete(key);
      if (!isInitial) context.start(publish());
    },
  });
  return publish();
}

async function compileOrWarn({ activity, recorder }: StageContext, object: Live): Promise<Stage | undefined> {
  try {
    return await compileNamed(object);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    activity.errors++;
    activity.tell(`a Stage in the cluster is ignored. ${error.message}`);
    const event = { type: 'Warning', reason: 'Invalid', message: error.message } as const;
    recorder.record(STAGES, object.metadata, { component: 'fake-nodes' }, event);
    return undefined;
  }
}

/** Makes the cluster serve Stages. A CRD that is there already, such as kwok's, stays as it is. */
async function installStageCrd({ client }: NodeContext): Promise<void> {
  const isServed = async (): Promise<boolean> => (await discoverKind(client, STAGES)) !== undefined;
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
    ...typeMeta(CRDS),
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
