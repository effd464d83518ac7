import type { FleetSpec, GroupSpec } from '../config/fleet/spec.js';
import type { Fields } from '../fields.js';
import { Connection } from '../kube/http/connection.js';
import type { Warn } from '../message.js';
import type { CommandOptions } from '../record/command.js';
import type { Session } from '../record/session.js';
import type { Lag } from '../results/recording/format.js';
import { Latencies } from '../stats/latency.js';
import { inSeconds } from '../stats/round.js';
import type { CreateObjectsOptions } from '../write/create.js';
import { type SingleWrite, type SingleWriter, prepareSingleWrites } from '../write/single-writes.js';
import { type PlannedObject, PlannedState } from './planned-state.js';
import { WaitConditions } from './wait-conditions.js';

/** A step that has been checked. All that is left is to do it. */
export interface Step {
  /** `reclaim 4 nodes`. */
  what: string;
  /** Whether it waits for a state of the cluster. */
  hasGoal?: boolean;
  /** When the scene's signal fires, it ends soon, and may say in an error what it was waiting for. */
  perform: (context: StepContext) => Promise<Lag | undefined>;
}

/** What a step is planned with. */
export interface PlanContext {
  fleet: FleetSpec;
  planned: PlannedState;
  /** From `--set`, for templates. */
  values?: Fields;
  /** Every group whose template could read them. A step adds those that it brings. */
  valueReaders: GroupSpec[];
  /** A path as the scenario gives it, made one that can be opened. */
  pathOf: (file: string) => string;
  warn: Warn;
}

/** What a step is played with. */
export interface StepContext {
  connection: Connection;
  /** Fires when the step's time is up, or the play ends. */
  signal: AbortSignal;
  /** How long any one wait may take. */
  timeoutMs: number;
  session: Session;
  conditions: WaitConditions;
  /** The pace, and whom to warn. */
  writing: CreateObjectsOptions;
  commands: Pick<CommandOptions, 'env' | 'onOutput'>;
  /** Sees to it that a fleet which has just got nodes has a kubelet. */
  confirmKubelet: (fleet: string) => Promise<void>;
  /** Starts work that lasts until the play ends, and whose failure ends it. */
  startInBackground: (work: (signal: AbortSignal) => Promise<void>) => void;
}

export function writingIn({ writing, signal }: StepContext): CreateObjectsOptions {
  return { ...writing, signal };
}

/** Gets ready to move these members of one fleet, and others of their kinds. */
export function singleWriterFor(
  context: StepContext,
  members: PlannedObject[],
  onlyToDelete = false,
): Promise<SingleWriter> {
  const groups = [...new Set(members.map(({ group }) => group))];
  const fleet = { name: members[0]?.fleet ?? '', groups, givenPrerequisites: [], warnings: [] };
  return prepareSingleWrites(context.connection, fleet, { ...writingIn(context), onlyToDelete });
}

export function writesOf(
  action: SingleWrite['action'],
  members: Pick<PlannedObject, 'group' | 'index'>[],
): SingleWrite[] {
  return members.map(({ group, index }) => ({ action, group, index }));
}

export function lagOf(latencies: Latencies): Lag {
  const { p50, p99, max } = latencies.percentiles();
  return { p50: inSeconds(p50), p99: inSeconds(p99), max: inSeconds(max) };
}
