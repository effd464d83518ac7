import { keyOf, type Live, typeId } from '../../api/object.js';
import { NODES, PODS } from '../../api/resource.js';
import { inShard } from '../../fleet/shard.js';
import { withoutManagedFields } from '../../kube/list.js';
import type { ResourceRef } from '../compile/schema.js';
import { type StageContext, isOurs } from './context.js';
import { StageController } from './stage-controller.js';
import { watchKind } from './watch-kind.js';

/** Watches each kind other than Pod and Node for as long as it has a Stage, and runs its Stages. */
export function runOtherKinds(context: StageContext): void {
  const { set, client, start } = context;
  const stoppers = new Map<string, AbortController>();
  const adjust = (): void => {
    const wanted = new Map(set.targets.map((target) => [typeId(target), target]));
    for (const own of [NODES, PODS]) wanted.delete(typeId(own));
    for (const [id, stopper] of stoppers) if (!wanted.has(id) && stoppers.delete(id)) stopper.abort();
    for (const [id, target] of wanted) {
      if (stoppers.has(id)) continue;
      const stopper = new AbortController();
      stoppers.set(id, stopper);
      start(runKind(until(AbortSignal.any([client.signal, stopper.signal]), context), target));
    }
  };
  set.onChange(adjust);
  adjust();
}

function runKind(context: StageContext, target: ResourceRef): Promise<void> {
  const { isConfined, fleet, shard } = context.stageScope;
  const { kind } = target;
  if (isConfined)
    context.activity.tell(
      `this is not the local cluster, so Stages for ${kind} act only on the objects of fleets and on what Stages made. "fake-nodes run --yes" or "fake-nodes play --allow stages" lets them act on all`,
    );
  else if (!context.isLocal)
    context.activity.tell(`as allowed, Stages for ${kind} act on every ${kind} of this cluster`);
  let obstacle: string | undefined;
  return watchKind<Live>(context, {
    target,
    keep: (object: Live) =>
      inShard(keyOf(object.metadata), shard) && (!isConfined || isOurs(kind, object.metadata, fleet()))
        ? withoutManagedFields(object)
        : undefined,
    use(objects, resource, { signal, start }) {
      obstacle = undefined;
      StageController.start(
        { ...until(signal, context), start },
        { resource, objects, view: (object) => object },
      );
    },
    onObstacle(cause) {
      obstacle = `the Stages for ${kind} wait: ${cause}`;
      context.activity.warn(typeId(target), () => obstacle);
    },
  });
}

function until(signal: AbortSignal, context: StageContext): StageContext {
  return { ...context, client: { ...context.client, signal } };
}
