import type { Shard } from '../../fleet/shard.js';
import type { EventRecorder } from '../../kubelet/addons/event-recorder.js';
import type { NodeContext } from '../../kubelet/context.js';
import type { Applier } from './applier.js';
import type { LoopGuard } from './loop-guard.js';
import type { StageSet } from './stage-set.js';

/** Which objects Stages may act on, of kinds other than Pod and Node. */
export interface StageScope {
  /** Only on those that are ours. */
  isConfined: boolean;
  /** Ours are those of this fleet, or else of any. */
  fleet: () => string | undefined;
  shard?: Shard;
}

/** What the controllers of all kinds share. */
export interface StageContext extends NodeContext {
  stageScope: StageScope;
  set: StageSet;
  recorder: EventRecorder;
  loops: LoopGuard;
  applier: Applier;
  startTime: Date;
}
