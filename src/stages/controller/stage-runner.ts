import { isReady } from '../../api/conditions.js';
import { NODES, PODS } from '../../api/resource.js';
import type { LiveNode, LivePod } from '../../api/wire.js';
import { followsStages } from '../../config/kubelet-settings.js';
import { fleetOf } from '../../fleet/labels.js';
import { isFailed } from '../../fleet/node/failure.js';
import { EventRecorder } from '../../kubelet/addons/event-recorder.js';
import type { NodeContext, PodContext } from '../../kubelet/context.js';
import type { NetworkPlugin } from '../../kubelet/pod/pod-network.js';
import type { Tasks } from '../../tasks.js';
import { Applier } from './applier.js';
import type { StageContext, StageScope } from './context.js';
import { LoopGuard } from './loop-guard.js';
import { runOtherKinds } from './other-kinds.js';
import { NotYet, StageController } from './stage-controller.js';
import { followStageObjects } from './stage-objects.js';
import { StageSet } from './stage-set.js';

/** Runs kwok's Stages. The built-in controllers ask `set` which kinds are no longer theirs. */
export class StageRunner {
  readonly set: StageSet;
  readonly #context: StageContext;

  /** When this resolves, the Stages that are in the cluster are known. */
  static async load(
    kubelet: NodeContext,
    start: Tasks['start'],
    stageScope: StageScope,
  ): Promise<StageRunner> {
    const recorder = new EventRecorder(kubelet);
    const context = {
      ...kubelet,
      start,
      stageScope,
      recorder,
      set: await StageSet.of(kubelet.config.stages ?? []),
      loops: new LoopGuard(),
      applier: new Applier(kubelet, stageScope),
      startTime: new Date(),
      controllers: new Set<{ queue: { size: number } }>(),
    };
    start(recorder.run());
    if (followsStages(context.config)) await followStageObjects(context);
    runOtherKinds(context);
    return new StageRunner(context);
  }

  private constructor(context: StageContext) {
    this.#context = context;
    this.set = context.set;
  }

  /** How many objects wait to be looked at. */
  get queued(): number {
    return [...this.#context.controllers].reduce((sum, { queue }) => sum + queue.size, 0);
  }

  runNodeStages(): void {
    const { nodes, scope, start } = this.#context;
    const controller = new StageController<LiveNode>(this.#context, {
      resource: NODES,
      objects: nodes,
      view: (node) =>
        isFailed(node.metadata) || scope.disregards(node.metadata) ? undefined : asInitialized(node),
      awaitsStage: (node) => !isReady(node),
    });
    start(controller.run());
  }

  runPodStages({ pods }: PodContext, network: NetworkPlugin): void {
    const { nodes, scope, start } = this.#context;
    const controller = new StageController<LivePod>(this.#context, {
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
    network.onVacancy((key) => controller.queue.add(key));
    const podsOn = pods.index(({ spec }) => spec?.nodeName ?? '');
    nodes.subscribe({
      onChange({ key: node }) {
        for (const key of podsOn(node)) controller.notice(key);
      },
    });
    start(controller.run());
  }
}

/** A fleet's node is born Ready, and so skips the Stage that sets the phase which later Stages select by. */
function asInitialized(node: LiveNode): LiveNode {
  const { metadata, status } = node;
  const isBornReady = fleetOf(metadata) !== undefined && !status?.phase && status?.conditions?.length;
  return isBornReady ? { ...node, status: { ...status, phase: 'Running' } } : node;
}
