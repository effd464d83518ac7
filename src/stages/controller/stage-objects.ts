import type { Live } from '../../api/object.js';
import { STAGES } from '../../api/resource.js';
import { chooseAddons } from '../../config/addons.js';
import { InputError } from '../../errors.js';
import { withoutManagedFields } from '../../kube/list.js';
import type { Informer } from '../../kube/watch/informer.js';
import type { Stage } from '../compile/stage.js';
import type { StageContext } from './context.js';
import { installStageCrd } from './stage-crd.js';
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
      keep: ({ metadata, spec }: Live) => withoutManagedFields({ ...STAGE_TYPE, metadata, spec }),
      use(objects) {
        obstacle = undefined;
        known(mirror(context, objects));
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

const STAGE_TYPE = { apiVersion: STAGES.apiVersion, kind: STAGES.kind };

/** Resolves when the set holds what the first list had. */
function mirror(context: StageContext, objects: Informer<Live>): Promise<void> {
  const compiled = new Map<string, Promise<Stage | undefined>>();
  let edition = 0;
  const publish = async (): Promise<void> => {
    const own = ++edition;
    const stages = await Promise.all(compiled.values());
    if (own === edition) context.set.replaceObjects(stages.filter((stage) => stage !== undefined));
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
