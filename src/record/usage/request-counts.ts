import { LEASES, resourceId } from '../../api/resource.js';
import { type ProcessMetrics, type Recording, VERBS } from '../../results/recording/format.js';
import { round } from '../../stats/numbers.js';
import { Series } from '../../stats/series.js';
import type { AuditEvent } from './request-log.js';

/** The requests of one verb for one resource, and the time that the API server took for them. */
export type RequestCost = Omit<NonNullable<Recording['costliestRequests']>[number], 'process'>;

/** Counts a controller's requests, and tells from them whether it is at work. */
export class RequestCounts {
  /** When it last asked for anything but a lease. Undefined if it has asked for nothing at all since its start. */
  lastRequestAt: number | undefined;
  /** The first request that RBAC has refused, such as `list pods`. */
  forbidden: string | undefined;
  readonly #counts = new Series();
  readonly #seconds = new Series();
  readonly #openLists = new Set<string>();
  #lease: 'unused' | 'awaited' | 'held' = 'unused';

  /** Whether it waits for a list, or to become the leader. */
  get isWaiting(): boolean {
    return this.#openLists.size > 0 || this.#lease === 'awaited';
  }

  add(event: AuditEvent): void {
    const { auditID, stage, verb, objectRef, responseStatus, annotations } = event;
    if (stage === 'RequestReceived') this.#openLists.add(auditID);
    else this.#openLists.delete(auditID);
    // A watch counts when it begins, and any other request when it has been answered.
    if (stage === 'RequestReceived' || (stage === 'ResponseStarted') !== (verb === 'watch')) return;

    const resource = resourceIn(event);
    const ms = Date.parse(event.stageTimestamp) - Date.parse(event.requestReceivedTimestamp);
    this.#counts.add(`${verb} ${resource}`, 1);
    this.#seconds.add(`${verb} ${resource}`, ms / 1000);
    if (objectRef && annotations?.['authorization.k8s.io/decision'] === 'forbid')
      this.forbidden ??= `${verb} ${resource}${objectRef.namespace ? ` in the namespace "${objectRef.namespace}"` : ''}`;

    const isElection = resource === resourceId(LEASES) && ['get', 'create', 'update', 'patch'].includes(verb);
    if (!isElection || this.#lease !== 'held') this.lastRequestAt = performance.now();
    if (isElection && this.#lease !== 'held')
      this.#lease = verb !== 'get' && (responseStatus?.code ?? 0) < 300 ? 'held' : 'awaited';
  }

  noteRestart(): void {
    [this.lastRequestAt, this.#lease] = [undefined, 'unused'];
    this.#openLists.clear();
  }

  /** Begins a span of time, and returns the function that ends it. `costs` has the costliest first. */
  open(sum?: string): () => { requests: NonNullable<ProcessMetrics['requests']>; costs: RequestCost[] } {
    const [closeCounts, closeSeconds] = [this.#counts.open(sum), this.#seconds.open(sum)];
    return () => {
      const seconds = closeSeconds().increases;
      const costs = [...closeCounts().increases].flatMap(([key, count]) => {
        const [verb = '', resource = ''] = key.split(' ');
        return count > 0 ? { verb, resource, count, seconds: round(seconds.get(key) ?? 0, 3) } : [];
      });
      const countOf = (wanted?: string): number =>
        costs.reduce((sum, { verb, count }) => sum + (verb === (wanted ?? verb) ? count : 0), 0);
      return {
        requests: { total: countOf(), ...Object.fromEntries(VERBS.map((verb) => [verb, countOf(verb)])) },
        costs: costs.sort((a, b) => b.seconds - a.seconds),
      };
    };
  }
}

/** `pods`, `databases.example.com/status`, or `(discovery)` for a path that is no resource. */
function resourceIn({ objectRef }: AuditEvent): string {
  const { resource, apiGroup, subresource } = objectRef ?? {};
  return resource
    ? `${resource}${apiGroup ? `.${apiGroup}` : ''}${subresource ? `/${subresource}` : ''}`
    : '(discovery)';
}
