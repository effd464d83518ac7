import type { Metadata, LiveNode } from '../../api/object.js';
import { isReady } from '../../api/status.js';
import type { FailureMode } from '../../config/failure-mode.js';
import { parseFields } from '../../maps.js';
import { FAILED_ANNOTATION, FAILURE_ANNOTATION } from '../labels.js';

const VERSION = 1;

/** A node that `fail` has taken down, as its annotations record it. Times are milliseconds since the epoch. */
export interface NodeFailure {
  /** When the node recovers by itself. Infinity if it waits for `recover`. */
  until: number;
  mode: FailureMode;
  /** When its Ready condition is to show the failure. Infinity if that is left to the controller manager. */
  detectAt: number;
  /** Whether it then gets its NoExecute taint at once, and not at the controller manager's eviction rate. */
  taintAtOnce: boolean;
}

/** The failure that a node's annotations record, or undefined if it has not been failed. */
export function failureOf({ annotations }: Pick<Metadata, 'annotations'>): NodeFailure | undefined {
  const until = annotations?.[FAILED_ANNOTATION];
  if (until === undefined) return undefined;
  const { mode, detectAt, taintAtOnce } = parseFields(annotations?.[FAILURE_ANNOTATION] ?? '{}');
  return {
    until: Date.parse(until) || Infinity,
    mode: mode === 'not-ready' ? mode : 'unreachable',
    detectAt: Date.parse(String(detectAt)) || Infinity,
    taintAtOnce: taintAtOnce === true,
  };
}

export function isFailed({ annotations }: Pick<Metadata, 'annotations'>): boolean {
  return annotations?.[FAILED_ANNOTATION] !== undefined;
}

/** Whether a node works. A failed one does not, even while Kubernetes has yet to notice. */
export function isUp(node: LiveNode): boolean {
  return isReady(node) && !isFailed(node.metadata);
}

/** The annotations that record a failure, or with none remove it, as a merge patch. */
export function failureAnnotations(failure: NodeFailure | undefined): Record<string, string | null> {
  if (!failure) return { [FAILED_ANNOTATION]: null, [FAILURE_ANNOTATION]: null };
  const { until, mode, detectAt, taintAtOnce } = failure;
  const timeOf = (ms: number): string | undefined =>
    Number.isFinite(ms) ? new Date(ms).toISOString() : undefined;
  return {
    [FAILED_ANNOTATION]: timeOf(until) ?? 'forever',
    [FAILURE_ANNOTATION]: JSON.stringify({ version: VERSION, mode, detectAt: timeOf(detectAt), taintAtOnce }),
  };
}
