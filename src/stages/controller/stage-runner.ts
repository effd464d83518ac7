import type { LiveNode, LivePod } from '../../api/object.js';
import { NODES, PODS } from '../../api/resource.js';
import { isReady } from '../../api/status.js';
import { followsStages } from '../../config/kubelet-settings.js';
import { fleetOf } from '../../fleet/labels.js';
import { isFailed } from '../../fleet/node/failure.js';
import { Informer } from '../../kube/watch/informer.js';
import { EventRecorder } from '../../kubelet/addons/event-recorder.js';
import type { NodeContext } from '../../kubelet/context.js';
import type { NetworkPlugin } from '../../kubelet/pod/pod-network.js';
import { Applier } from './applier.js';
import type { StageContext, StageScope } from './context.js';
import { LoopGuard } from './loop-guard.js';
import { runOtherKinds } from './other-kinds.js';
import { NotYet, StageController } from './stage-controller.js';
import { followStageObjects } from './stage-objects.js';
import { StageSet } from './stage-set.js';

/** Compiles the Stages, and runs those of kinds other than Node and Pod. When it resolves, those in the cluster are known. */
export async function loadStages(kubelet: NodeContext, stageScope: StageScope): Promise<StageContext> {
  const context = {
    ...{ ...kubelet, stageScope },
    recorder: new EventRecorder(kubelet),
    set: await StageSet.of(kubelet.config.stages ?? []),
    loops: new LoopGuard(),
    applier: new Applier(kubelet, stageScope),
    startTime: new Date(kubelet.clock.now()),
  };
  if (followsStages(context.config)) await followStageObjects(context);
  runOtherKinds(context);
  return context;
}

export function runNodeStages(context: StageContext): void {
  const { nodes, scope } = context;
  StageController.start<LiveNode>(context, {
    resource: NODES,
    objects: nodes,
    view: (node) =>
      isFailed(node.metadata) || scope.disregards(node.metadata) ? undefined : asInitialized(node),
    awaitsStage: (node) => !isReady(node),
  });
}

export function runPodStages(context: StageContext, pods: Informer<LivePod>, network: NetworkPlugin): void {
  const { nodes, scope } = context;
  const controller = StageController.start<LivePod>(context, {
    resource: PODS,
    objects: pods,
    view(pod) {
      const node = nodes.cache.get(pod.spec?.nodeName ?? '');
      if (!node || isFailed(node.metadata) || scope.disregards(pod.metadata)) return undefined;
      return !pod.metadata.deletionTimestamp && scope.skips(pod, node) ? undefined : pod;
    },
    awaitsStage: ({ metadata, status }) => status?.phase === 'Pending' && !metadata.deletionTimestamp,
    addressesFor: (pod) => ({
      nodeIPs: (name) => network.hostIPsOf(nodes.cache.get(name)),
      podIPs(name = '') {
        const addresses = network.addressesOf(pod, nodes.cache.get(name));
        if (!addresses) throw new NotYet();
        return addresses;
      },
    }),
  });
  network.onAddressFreed(controller.queue.add);
  const podsOn = pods.index(({ spec }) => spec?.nodeName ?? '');
  nodes.subscribe({
    onChange: ({ key: node }) => [...podsOn(node)].forEach((key) => controller.notice(key)),
  });
}

/** A fleet's node is born Ready, and so skips the Stage that sets the phase which later Stages select by. */
function asInitialized(node: LiveNode): LiveNode {
  const { metadata, status } = node;
  const isBornReady = fleetOf(metadata) !== undefined && !status?.phase && status?.conditions?.length;
  return isBornReady ? { ...node, status: { ...status, phase: 'Running' } } : node;
}
