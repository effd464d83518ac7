import { addAbortListener } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Live, LiveMetadata } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { InputError } from '../../errors.js';
import { ApiError, hasStatus } from '../../kube/http/api-error.js';
import type { Informer } from '../../kube/watch/informer.js';
import { WorkQueue } from '../../kubelet/work-queue.js';
import { seededFraction } from '../../random.js';
import { chooseStage } from '../compile/choice.js';
import type { Stage } from '../compile/stage.js';
import type { TemplateContext } from '../compile/template.js';
import type { StageContext } from './context.js';
import { backOffMs, streakAfter } from './loop-guard.js';
import { runAction } from './run-action.js';
import { StageReport } from './stage-report.js';

type Addresses = Pick<TemplateContext, 'nodeIPs' | 'podIPs'>;

/** The objects of one kind. */
export interface StagedObjects<T> {
  resource: Resource;
  objects: Informer<T>;
  /** The object as Stages see it. Undefined while they may not touch it. */
  view: (object: T) => T | undefined;
  /** Whether the object is new, and stuck unless some Stage takes it up. */
  awaitsStage?: (object: T) => boolean;
  addressesFor?: (object: T) => Addresses;
}

/** Thrown by what a template needs and cannot have yet. Whoever throws it queues the object again. */
export class NotYet extends Error {}

/** Where one object stands. */
interface ObjectProgress<T> {
  uid: string;
  /** How many Stages it has been through. Its random draws follow from that. */
  runCount: number;
  /** The version that was last matched. */
  seen?: string;
  /** The version that our last write made. The cache may still be behind it. */
  written: number;
  pending?: Pending<T>;
  /** The Stage that it went through at the version `seen`, which a change of other Stages must not repeat. */
  last?: Stage;
  /** Whether the Stages have changed since it was matched. */
  isStale?: boolean;
}

interface Pending<T> {
  stage: Stage;
  object: T & Live;
  dueAt: number;
  streak: number;
  /** How many of its actions are done, and how often the next has been refused. */
  done: number;
  refusals: number;
  /** Whether it waits for an address. That may take long, so another Stage may take its place. */
  isHeld?: boolean;
}

/** A refusal may only mean that the object has changed or gone, which the cache shows in a moment. */
const [MAX_REFUSALS, FIRST_RETRY_MS] = [5, 100];

const NO_ADDRESSES: Addresses = { nodeIPs: () => [], podIPs: () => [] };

/** Matches each change of an object with the Stages of its kind, and runs the one that is chosen when it is due. */
export class StageController<T extends { metadata: LiveMetadata }> {
  readonly queue: WorkQueue;
  readonly #context: StageContext;
  readonly #kind: StagedObjects<T>;
  readonly #report: StageReport;
  readonly #progressByKey = new Map<string, ObjectProgress<T>>();
  /** The Stage counts of deleted objects, so that a new object of the same name gets other random draws. */
  readonly #retired = new LRUCache<string, number>({ max: 2 ** 16 });
  #stages: readonly Stage[];

  static start<T extends { metadata: LiveMetadata }>(
    context: StageContext,
    kind: StagedObjects<T>,
  ): StageController<T> {
    const controller = new StageController(context, kind);
    kind.objects.subscribe({ onChange: ({ key }) => controller.notice(key) });
    const stopListening = context.set.onChange(() => controller.#takeStages(context.set.for(kind.resource)));
    addAbortListener(context.client.signal, stopListening);
    return controller;
  }

  private constructor(context: StageContext, kind: StagedObjects<T>) {
    this.#context = context;
    this.#kind = kind;
    this.#report = new StageReport(context.activity, kind.resource.kind);
    this.#stages = context.set.for(kind.resource);
    this.queue = new WorkQueue(context, `a Stage for ${kind.resource.kind}`, (key) => this.#reconcile(key));
  }

  /** Queues the object if any Stage may have to act on it. */
  notice(key: string): void {
    if (this.#stages.length > 0 || this.#progressByKey.has(key)) this.queue.add(key);
  }

  #takeStages(stages: readonly Stage[]): void {
    if (stages.length === this.#stages.length && stages.every((stage, n) => stage === this.#stages[n]))
      return;
    this.#stages = stages;
    for (const progress of this.#progressByKey.values()) {
      if (progress.pending && !stages.includes(progress.pending.stage)) progress.pending = undefined;
      // A pending Stage that still exists keeps its due time.
      if (!progress.pending) progress.isStale = true;
    }
    for (const key of this.#kind.objects.cache.keys()) this.notice(key);
  }

  async #reconcile(key: string): Promise<number | undefined> {
    // Objects that need no write would else be matched in one go, while leases wait.
    await setImmediate();
    const cached = this.#kind.objects.cache.get(key);
    const object = cached && this.#stages.length > 0 ? this.#kind.view(cached) : undefined;
    const progress = this.#progressOf(key, object);
    if (!progress || !object) return undefined;
    const { resourceVersion } = object.metadata;
    const isNews = resourceVersion !== progress.seen && !(Number(resourceVersion) < progress.written);
    if (isNews) progress.last = undefined;
    const isUnderWay = progress.pending?.done && !progress.pending.isHeld;
    if ((isNews || progress.isStale) && !isUnderWay) this.#match(key, progress, object);

    const { pending } = progress;
    if (!pending || pending.dueAt > this.#context.clock.now()) return pending?.dueAt;
    try {
      pending.isHeld = false;
      if (!(await this.#runStage(key, progress, pending))) return undefined;
      this.#report.played(pending.stage);
    } catch (error) {
      if ((pending.isHeld = error instanceof NotYet)) return undefined;
      if (mayBeRace(error) && pending.refusals < MAX_REFUSALS)
        return (pending.dueAt = this.#context.clock.now() + FIRST_RETRY_MS * 2 ** pending.refusals++);
      if (!isStageFault(error)) throw error;
      this.#report.failed(pending.stage, key, error);
    }
    [progress.pending, progress.last] = [undefined, pending.stage];
    progress.runCount++;
    // A change that came in the middle of the Stage has not been matched yet.
    if (this.#kind.objects.cache.get(key)?.metadata.resourceVersion !== progress.seen) this.queue.add(key);
    return undefined;
  }

  #progressOf(key: string, object: T | undefined): ObjectProgress<T> | undefined {
    const earlier = this.#progressByKey.get(key);
    if (earlier?.uid === object?.metadata.uid) return earlier;
    if (earlier) this.#retired.set(key, earlier.runCount);
    this.#progressByKey.delete(key);
    this.#report.noteStuck(key, false);
    if (!object) return undefined;
    const progress = { uid: object.metadata.uid, runCount: this.#retired.get(key) ?? 0, written: 0 };
    this.#progressByKey.set(key, progress);
    return progress;
  }

  /** Matches an object. A match replaces the pending Stage and restarts its delay. As in kwok, no match leaves it pending. */
  #match(key: string, progress: ObjectProgress<T>, seen: T): void {
    const { apiVersion, kind } = this.#kind.resource;
    // The items of a list do not say what they are.
    const object = { apiVersion, kind, ...seen };
    const isFirst = progress.written === 0 && !progress.pending;
    const marked = this.#context.loops.take(`${kind} ${key}`);
    [progress.seen, progress.isStale] = [object.metadata.resourceVersion, false];
    const moment = {
      now: new Date(this.#context.clock.now()),
      random: this.#draws(key, progress.runCount, 'choice'),
    };
    const choice = chooseStage(this.#stages, object, moment, (stage, error) =>
      this.#report.failed(stage, key, error),
    );
    this.#report.noteStuck(key, !choice && isFirst && this.#kind.awaitsStage?.(seen) === true);
    if (!choice) return;

    const { stage, delayMs } = choice;
    const earlier = progress.pending?.stage === stage ? progress.pending : undefined;
    if (stage === progress.last || earlier?.isHeld) return;
    const streak = streakAfter(Math.max(marked, (earlier?.streak ?? 0) - 1), delayMs);
    if (backOffMs(streak) > 0) this.#report.slowed(stage, key);
    const dueAt = moment.now.getTime() + delayMs + backOffMs(streak);
    progress.pending = { stage, object, dueAt, streak, done: 0, refusals: 0 };
  }

  /** Runs a Stage's actions, and returns whether all are done. Otherwise it goes on later from where it was. */
  async #runStage(key: string, progress: ObjectProgress<T>, pending: Pending<T>): Promise<boolean> {
    const { resource, objects, addressesFor } = this.#kind;
    const { stage, object, streak } = pending;
    const { nodeIP = '', nodeName = '', nodePort = 0 } = this.#context.config.kwok;
    const latest = (): LiveMetadata => {
      const metadata = objects.cache.get(key)?.metadata;
      return metadata?.uid === progress.uid ? metadata : object.metadata;
    };
    for (const action of stage.actions.slice(pending.done)) {
      // Finalizers are changed from what they are. The watch will show our last write, and bring the object back here.
      if (action.type === 'finalizers' && Number(latest().resourceVersion) < progress.written) return false;
      const templateContext = {
        ...(addressesFor?.(object) ?? NO_ADDRESSES),
        now: new Date(this.#context.clock.now()),
        random: this.#draws(key, progress.runCount, `action ${pending.done}`),
        startTime: this.#context.startTime,
        settings: { nodeIP, nodeName, nodePort },
      };
      const matched = Number(object.metadata.resourceVersion);
      const isUnchanged = Math.max(progress.written, Number(latest().resourceVersion)) === matched;
      const execution = { resource, object, latest, isUnchanged, templateContext, streak };
      const version = Number(await runAction(this.#context, action, execution));
      if (version > Math.max(matched, progress.written)) {
        progress.written = version;
        this.#context.loops.mark(`${resource.kind} ${key}`, streak);
      }
      [pending.done, pending.refusals] = [pending.done + 1, 0];
    }
    return true;
  }

  #draws(key: string, runCount: number, purpose: string): () => number {
    const { seed = 0 } = this.#context.config;
    let count = 0;
    return () => seededFraction(seed, this.#kind.resource.kind, key, runCount, purpose, count++);
  }
}

function mayBeRace(error: unknown): boolean {
  return hasStatus(error, 404, 409, 422, 500);
}

/** Whether the fault is the Stage's, and not that of the way to the server. */
function isStageFault(error: unknown): error is InputError | ApiError {
  if (!(error instanceof ApiError)) return error instanceof InputError;
  if (error.status === 500 && /etcdserver|time(d )?out|deadline|failed calling webhook/i.test(error.message))
    return false;
  return error.status >= 400 && error.status <= 500 && !hasStatus(error, 401, 408, 429);
}
