// Every command that writes a fleet runs these checks before its first write.
import { keyOf, type LiveMetadata } from '../../api/object.js';
import { mayRunOn } from '../../api/placement.js';
import { DAEMON_SETS, NODES } from '../../api/resource.js';
import { localClusterAt } from '../../cluster/state.js';
import { type PlaySideEffect, SIDE_EFFECTS, type SideEffect } from '../../config/side-effects.js';
import { InputError } from '../../errors.js';
import type { CheckedGroup } from '../../fleet/group.js';
import { serverName } from '../../kube/config/kubeconfig.js';
import { hasStatus, unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { joinMessages, type Message, message, option, plural, type Warn } from '../../message.js';
import { findAddressOverlap } from './address-clash.js';
import { findLoadBalancers, findVolumes } from './cloud.js';
import { findDroppedFields } from './dropped-fields.js';
import { ForeignObjects } from './foreign.js';
import { findMemoryShortage } from './memory.js';
import { describeFinding, type Finding, PlannedObjects } from './planned.js';
import { findPolicies } from './policies.js';
import { findSchedulingEffects, taintsOf } from './scheduling.js';
import { findAdoption, findTraffic } from './selectors.js';

/** What the user has agreed to. */
export interface Consent {
  allow?: readonly PlaySideEffect[];
  confirm?: Confirm;
}

export interface CheckOptions extends Consent {
  onWarning?: Warn;
  /** All nodes of the cluster, if the caller has just listed them. */
  liveNodes?: LiveMetadata[];
}

type Check = (planned: PlannedObjects, foreign: ForeignObjects, fleet: string) => Promise<Finding[]>;

const CHECKS: Record<SideEffect, Check> = {
  traffic: findTraffic,
  adoption: findAdoption,
  scheduling: findSchedulingEffects,

  'load-balancers': findLoadBalancers,
  volumes: findVolumes,
  policies: findPolicies,
  'address-overlap': findAddressOverlap,
  'dropped-fields': findDroppedFields,
  memory: findMemoryShortage,
};

/**
 * Refuses fleets that would do to this cluster what the user has not allowed, and asks before fake nodes join real ones.
 * `fleets` holds the groups that are to be written, by the name of their fleet.
 */
export async function checkSideEffects(
  client: Client,
  fleets: ReadonlyMap<string, CheckedGroup[]>,
  { allow = [], confirm, onWarning = () => undefined, liveNodes }: CheckOptions,
): Promise<void> {
  const { target } = client.connection;
  const all = new PlannedObjects([...fleets.values()].flat(), target.namespace);
  const foreign = new ForeignObjects(client, [...new Set([target.namespace, ...all.namespaces])], liveNodes);
  const joinsRealNodes = await announceRealNodes(all, foreign, onWarning);

  const refusals: Message[] = [];
  for (const [fleet, groups] of fleets) {
    const planned = new PlannedObjects(groups, target.namespace);
    for (const effect of SIDE_EFFECTS.filter((each) => !allow.includes(each))) {
      try {
        const findings = await CHECKS[effect](planned, foreign, fleet);
        for (const finding of findings)
          if (finding.objects.length > 0) refusals.push(describeFinding(finding, effect));
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        if (await foreign.isShared())
          refusals.push(
            message`cannot tell what the fleet would do to others: ${error.message}. To go on unchecked, pass ${option('allow', effect)}`,
          );
      }
    }
  }
  if (refusals.length > 0)
    throw new InputError(
      joinMessages(['nothing was written, because', ...refusals], refusals.length > 1 ? '\n- ' : ' '),
      { code: 'not-allowed' },
    );
  if (joinsRealNodes && !(await confirm?.(`Add fake nodes to ${serverName(target)}?`)))
    throw new InputError('nothing was written', {
      code: 'not-allowed',
      fix: message`To add fake nodes to this shared cluster, pass ${option('allowRealCluster')}`,
    });
}

/** Asked before fake nodes join real ones. */
export type Confirm = (question: string) => boolean | Promise<boolean>;

/** Returns whether fake nodes would join a shared cluster, and if so warns which DaemonSets will put pods on them. */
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
  // The user who asked for a local cluster in kind has agreed to its real node.
  const isKindsOwn =
    real.length === 1 && localClusterAt(foreign.client.connection.target)?.kind !== undefined;
  if (!isKindsOwn || names?.length !== 0)
    warn(
      `this cluster has ${real.length > 0 ? plural(real.length, 'real node') : 'workloads that wait for real nodes'}. ${effect}`,
    );
  return !isKindsOwn;
}
