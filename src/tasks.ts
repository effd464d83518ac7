import { setMaxListeners } from 'node:events';

/** Work that goes on beside a main function, and no longer than it. */
export interface Tasks {
  /** Fires when the main function has ended, a task has failed, or the outer signal has fired. */
  signal: AbortSignal;
  /** The task must end when the signal fires. */
  start: (task: Promise<void>) => void;
}

/** Runs `main`, then ends the tasks that it started and waits for them. The first failure is the one that is thrown. */
export async function withTasks<T>(
  outer: AbortSignal | undefined,
  main: (tasks: Tasks) => Promise<T>,
): Promise<T> {
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, outer ?? []].flat());
  setMaxListeners(0, signal);
  const running: Promise<void>[] = [];
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    failures.push(error);
    stopper.abort();
  };

  const result = await main({ signal, start: (task) => void running.push(task.catch(fail)) }).catch(fail);
  stopper.abort();
  await Promise.all(running);
  if (failures.length > 0) throw failures[0];
  return result as T;
}
