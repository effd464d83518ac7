import { keyOf } from '../../api/object.js';
import { mayRunOn } from '../../api/placement.js';
import { DAEMON_SETS, NODES } from '../../api/resource.js';
import { unless } from '../../kube/http/api-error.js';
import type { Warn } from '../../message.js';
import { plural } from '../../wording.js';
import { ForeignObjects } from './foreign.js';
import { PlannedObjects } from './planned.js';
import { taintsOf } from './scheduling.js';

/** Asked before fake nodes join real ones. */
export type Confirm = (question: string) => boolean | Promise<boolean>;

/** Says which DaemonSets will follow the fleet's nodes, if the cluster is shared, and says whether it is. */
export async function announceRealNodes(
  planned: PlannedObjects,
  foreign: ForeignObjects,
  warn: Warn,
): Promise<boolean> {
  if (!planned.has('Node') || !(await foreign.isShared())) return false;
  const real = await foreign.of(NODES);
  const samples = planned.groups((kind) => kind === 'Node').map((group) => group.objectAt(0));
  const names = (await unless([403], foreign.of(DAEMON_SETS)))
    ?.filter(
      ({ demands }) => demands && samples.some((node) => mayRunOn(demands, node.metadata, taintsOf(node))),
    )
    .map(({ metadata }) => keyOf(metadata));
  let effect =
    'Its DaemonSets could not be listed: any that tolerates everything will put a pod on each fake node';
  if (names)
    effect =
      names.length > 0
        ? `These DaemonSets will put a pod on each fake node: ${names.join(', ')}`
        : 'No DaemonSet of others will put pods on the fake ones';
  warn(
    `this cluster has ${real.length > 0 ? plural(real.length, 'real node') : 'workloads that wait for real nodes'}. ${effect}`,
  );
  return true;
}
