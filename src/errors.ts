import { formatMessage, joinMessages, type Message, message, type OptionRef } from './message.js';

/** What went wrong, for a program to act on. docs/library.md explains each code. */
export type ErrorCode =
  | ('invalid-input' | 'invalid-option' | 'not-allowed' | 'no-cluster')
  | ('cluster-error' | 'unreachable' | 'unauthorized' | 'forbidden' | 'interrupted')
  | ('incomplete' | 'expectation-missed' | 'unschedulable' | 'system-error');

interface ErrorDetails extends ErrorOptions, Partial<OptionRef> {
  code?: ErrorCode;
  field?: string;
  /** A sentence that follows the problem. */
  fix?: Message;
}

/** A failure that the user can act on. Any other error is a bug. */
export class FakeNodesError extends Error {
  readonly code: ErrorCode;
  /** The option that is wrong, or that is needed. */
  readonly option?: string;
  readonly value?: string | number;
  /** The first field of a config that is wrong, such as `spec.nodes[0].count`. */
  readonly field?: string;
  /** What to do, where that is to change an option. The message ends with it. */
  readonly fix?: string;
  /** The message with its options as data, for another interface to word. */
  readonly parts: Message;

  constructor(problem: Message, { code, cause, field, fix, ...given }: ErrorDetails = {}) {
    const parts = fix === undefined ? problem : message`${problem}. ${fix}`;
    super(formatMessage(parts), cause === undefined ? undefined : { cause });
    const named = { ...[parts].flat().find((part) => typeof part !== 'string'), ...given };
    const isOfOption =
      given.option !== undefined || [problem].flat().some((part) => typeof part !== 'string');
    const usual =
      this instanceof InputError ? (`invalid-${isOfOption ? 'option' : 'input'}` as const) : 'cluster-error';
    const wasInterrupted = this instanceof ClusterError && this.message.startsWith(INTERRUPTED);
    this.code = code ?? (wasInterrupted ? 'interrupted' : usual);
    [this.parts, this.option, this.value, this.field] = [parts, named.option, named.value, field];
    this.fix = fix && formatMessage(fix);
  }
}

/** A mistake in the options, a config or a template. It is raised before anything is written. */
export class InputError extends FakeNodesError {
  override readonly name: string = 'InputError';
}

/** The cluster refused something, could not be reached, or did not start. */
export class ClusterError extends FakeNodesError {
  override readonly name: string = 'ClusterError';
}

/** The value of a result's `stopped` field when the signal fired, and the start of the message of an error. */
export const INTERRUPTED = 'interrupted';

type ErrorClass<E> = abstract new (...args: never[]) => E;

/** Returns the error if it is of this class, and throws it again if it is not. */
export function expected<E>(error: unknown, type: ErrorClass<E>): E {
  if (error instanceof type) return error;
  throw error;
}

/** The result of `work`, or undefined if it fails with an error of this class. */
export function unlessError<T>(type: ErrorClass<Error>, work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => void expected(error, type));
}

/** The result of `read`, or `fallback` if it throws anything. It is for probes, where any failure means "no". */
export function tryOr<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** The result of `read`, or undefined if it refuses its input. */
export function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return void expected(error, InputError);
  }
}

/** As `unlessInvalid`, for reading what a template gave, which may have any shape. The server will refuse that. */
export function unlessMalformed<T>(read: () => T): T | undefined {
  try {
    return unlessInvalid(read);
  } catch (error) {
    return void expected(error, TypeError);
  }
}

/** Runs `action`, and puts `place` in front of any input error that it raises. */
export function at<T>(place: Message, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw locate(place, error);
  }
}

/** As `at`, for a promise. */
export function within<T>(place: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw locate(place, error);
  });
}

export function locate(place: Message, error: unknown): unknown {
  if (!(error instanceof InputError)) return error;
  const { code, field, fix, parts } = error;
  const details = { code: typeof place === 'string' ? code : 'invalid-option', field, cause: error } as const;
  return Object.assign(new InputError(message`${place}: ${parts}`, details), { fix });
}

/** Collects input errors, so that the user sees them all at once. */
export class Problems {
  readonly #errors = new Map<string, InputError>();

  get isEmpty(): boolean {
    return this.#errors.size === 0;
  }

  add(problem: string): void {
    this.#errors.set(problem, new InputError(problem));
  }

  async attempt<T>(action: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await action();
    } catch (error) {
      return void this.#errors.set(messageOf(error), expected(error, InputError));
    }
  }

  throwIfAny(): void {
    const errors = [...this.#errors.values()];
    const all = errors.map(({ parts }) => parts);
    if (errors[0])
      throw new InputError(joinMessages(all, '\n'), { code: errors[0].code, field: errors[0].field });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const hasCode = error instanceof Error && 'code' in error && !(error instanceof FakeNodesError);
  return hasCode && typeof error.code === 'string' ? error.code : undefined;
}

/** Whether the operating system reported the error. */
export function isSystemError(error: unknown): boolean {
  return /^E[A-Z]+$/.test(codeOf(error) ?? '');
}

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder, not a file',
  EACCES: 'permission denied',
  ENOSPC: 'the disk is full',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text. Save it as UTF-8, not in a Windows code page',
};

export function describeFileError(error: unknown): string {
  return FILE_ERRORS[codeOf(error) ?? ''] ?? messageOf(error);
}

/** For a file that passed its checks, and then could not be written. By then the cluster may have been changed. */
export function writeFailure(path: string, cause: unknown): unknown {
  const problem = `cannot write ${path}: ${describeFileError(cause)}`;
  return isSystemError(cause) ? new FakeNodesError(problem, { code: 'system-error', cause }) : cause;
}
