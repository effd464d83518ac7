/** A mistake in flags, a config or a template. It is raised before anything is written. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** The cluster refused something, could not be reached, or did not start. */
export class ClusterError extends Error {
  override readonly name: string = 'ClusterError';
}

/** What `stopped` says when the signal fired. */
export const INTERRUPTED = 'interrupted';

/** Runs `action`, and puts `place` in front of any input error that it raises. */
export function at<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw locate(place, error);
  }
}

/** As `at`, for work that is under way. */
export function within<T>(place: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw locate(place, error);
  });
}

export function locate(place: string, error: unknown): unknown {
  return error instanceof InputError ? new InputError(`${place}: ${error.message}`, { cause: error }) : error;
}

/** Collects input errors, so that the user sees them all at once. */
export class Problems {
  readonly #messages = new Set<string>();

  add(message: string): void {
    this.#messages.add(message);
  }

  async attempt<T>(action: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(error.message);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.#messages.size > 0) throw new InputError([...this.#messages].join('\n'));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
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
