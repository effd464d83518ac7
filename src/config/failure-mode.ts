import { oneOf } from '../yaml/scalars.js';

export const FAILURE_MODES = ['unreachable', 'not-ready'] as const;

/** An `unreachable` node falls silent, as a dead machine does. A `not-ready` one has a kubelet that reports the trouble. */
export type FailureMode = (typeof FAILURE_MODES)[number];

export const failureMode = oneOf(FAILURE_MODES);
