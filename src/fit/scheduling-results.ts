import { schedulerCausesIn } from '../api/status.js';
import type { Fold, Transition } from '../observe/transition.js';

/** What the scheduler has made of the pods that are waited for. */
export class SchedulingResults implements Fold {
  readonly awaited = new Set<string>();
  /** The scheduler's message for each pod that it has refused, and not bound since. */
  readonly refusals = new Map<string, string>();

  /** The node of each pod that the scheduler has bound. */
  readonly bindings = new Map<string, string>();

  add(transition: Transition): void {
    if (transition.type !== 'pod') return;
    const { key, now } = transition;
    if (now?.nodeName || now?.isUnschedulable) this.awaited.delete(key);
    if (now?.nodeName) this.bindings.set(key, now.nodeName);
    else this.bindings.delete(key);
    if (now?.isUnschedulable) this.refusals.set(key, now.pendingReason ?? '');
    else this.refusals.delete(key);
  }
}

/** Whether the scheduler found no node. Any other message reports an error, which says nothing of the pod. */
export function isUnschedulableMessage(message: string): boolean {
  return /^(0\/\d+ nodes are available|no nodes available)/.test(message);
}

/** Causes that name nodes which were never meant for the pod, and so set no limit. */
const IRRELEVANT_CAUSES = /untolerated taint|node affinity\/selector/;

/** The causes in messages such as `0/9 nodes are available: 3 Insufficient cpu, 6 Too many pods`, the commonest first. */
export function causesIn(messages: string[]): string[] {
  const counts = new Map<string, number>();
  for (const message of messages) {
    const parts = schedulerCausesIn(message);
    const relevant = parts.filter(({ cause }) => !IRRELEVANT_CAUSES.test(cause));
    for (const { nodes, cause } of relevant.length > 0 ? relevant : parts)
      counts.set(cause, (counts.get(cause) ?? 0) + nodes);
  }
  return [...counts].sort(([, a], [, b]) => b - a).map(([cause]) => cause);
}
