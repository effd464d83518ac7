import type { Metadata } from '../../api/object.js';
import { isMember, STAGE_ANNOTATION } from '../../fleet/labels.js';
import type { Shard } from '../../fleet/shard.js';
import type { EventRecorder } from '../../kubelet/addons/event-recorder.js';
import type { NodeContext } from '../../kubelet/context.js';
import type { Applier } from './applier.js';
import type { LoopGuard } from './loop-guard.js';
import type { StageSet } from './stage-set.js';

/** Which objects Stages may act on, of kinds other than Pod and Node. */
export interface StageScope {
  /** Act only on objects that are ours. */
  isConfined: boolean;
  /** The fleet whose objects are ours. If undefined, those of any fleet are. */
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

/** The annotation of an object that a Stage made. It names the kind, since controllers copy annotations to what they make. */
export function madeByStage(kind: string, fleet = ''): Record<string, string> {
  return { [STAGE_ANNOTATION]: `${kind}:${fleet}` };
}

/** Whether an object is the fleet's, or was made by one of its Stages. With no fleet named, any will do. */
export function isOurs(kind: string, metadata: Metadata, fleet: string | undefined): boolean {
  const [markedKind, markedFleet] = metadata.annotations?.[STAGE_ANNOTATION]?.split(':') ?? [];
  return isMember(kind, metadata, fleet) || (markedKind === kind && markedFleet === (fleet ?? markedFleet));
}
