import { LRUCache } from 'lru-cache';
import type { KubeObject, LiveMetadata } from '../../api/object.js';
import { EVENTS, type Resource } from '../../api/resource.js';
import { timestamp } from '../../api/status.js';
import { hasStatus, missingPermission, unless } from '../../kube/http/api-error.js';
import { patch, post } from '../../kube/operations.js';
import type { NodeContext } from '../context.js';
import { WorkQueue } from '../work-queue.js';

export interface EventDetails {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** The container that it is about. */
  fieldPath?: string;
}

type Event = KubeObject & { count: number; lastTimestamp: string };

/** As for a kubelet, events are dropped before they take all memory. */
const MAX_UNSENT = 100_000;

/** Writes events. An event that repeats has its count raised. */
export class EventRecorder {
  readonly #context: NodeContext;
  readonly #queue: WorkQueue;
  readonly #unsent = new Map<string, Event>();
  readonly #recent = new LRUCache<string, Event>({ max: 8192 });
  #lastNanos = 0n;

  constructor(context: NodeContext) {
    this.#context = context;
    this.#queue = new WorkQueue(context, 'writing an event', (id) => this.#send(id));
  }

  record(
    { apiVersion, kind }: Resource,
    subject: LiveMetadata,
    source: { component: string; host?: string },
    details: EventDetails,
  ): void {
    if (this.#unsent.size >= MAX_UNSENT) {
      this.#context.activity.warn(
        'events',
        () => 'the cluster takes events more slowly than they come, so some are dropped',
      );
      return;
    }
    const { fieldPath, ...content } = details;
    const { name, namespace, uid, resourceVersion } = subject;
    const [id, time] = [[uid, fieldPath, content.reason, content.message].join(' '), timestamp(Date.now())];
    const earlier = this.#unsent.get(id) ?? this.#recent.get(id);
    const first = earlier ?? {
      ...{ apiVersion: 'v1', kind: 'Event', ...content, source, count: 0 },
      metadata: {
        name: `${name.slice(0, 236).replace(/\W+$/, '')}.${this.#nextNanos().toString(16)}`,
        namespace: namespace ?? 'default',
      },
      involvedObject: { apiVersion, kind, name, namespace, uid, resourceVersion, fieldPath },
      reportingComponent: source.component,
      reportingInstance: source.host,
      firstTimestamp: time,
    };
    const event = { ...first, count: first.count + 1, lastTimestamp: time };
    this.#unsent.set(id, event);
    this.#recent.set(id, event);
    this.#queue.add(id);
  }

  /** kubectl orders the events of one second by their names, and kube-burner reads the time from them. */
  #nextNanos(): bigint {
    const now = BigInt(Date.now()) * 1_000_000n;
    return (this.#lastNanos = now > this.#lastNanos ? now : this.#lastNanos + 1n);
  }

  async #send(id: string): Promise<undefined> {
    const { client, activity } = this.#context;
    const event = this.#unsent.get(id);
    if (!event) return;
    const { metadata, count, lastTimestamp } = event;
    try {
      const raise = (): Promise<unknown> =>
        patch(client, EVENTS, metadata, { type: 'merge', body: { count, lastTimestamp } });
      if (count === 1 || !(await unless([404], raise()))) await post(client, EVENTS, event);
      activity.writes.event++;
    } catch (error) {
      // The event's namespace may be terminating. An event is not worth a retry.
      if (!hasStatus(error, 403, 404, 409, 422)) throw error;
      const permission = missingPermission(error);
      if (permission) activity.warn('events', () => `events are dropped: ${permission}`);
    }
    if (this.#unsent.get(id) === event) this.#unsent.delete(id);
  }
}
