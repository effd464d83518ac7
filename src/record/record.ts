import { once } from 'node:events';
import { pause } from '../clock.js';
import { ClusterError, InputError, INTERRUPTED } from '../errors.js';
import { withChildEnvironment } from '../kube/config/child-environment.js';
import type { Connect } from '../kube/http/connection.js';
import type { Recording } from '../results/recording/format.js';
import { checkProgram, runCommand } from './command.js';
import { checkSession, recordWhile, type SessionOptions } from './session.js';

/** What ends a recording. At most one may be given. */
export interface RecordingEnd {
  forMs?: number;
  /** A program and its arguments. It gets `KUBECONFIG`. */
  command?: string[];
  /** Called once all is being watched. The recording ends when it has. */
  during?: () => Promise<unknown>;
}

export interface RecordingOptions extends SessionOptions, RecordingEnd {
  /** Whether the command gets this process's standard input. */
  sharesInput?: boolean;
  /** Called when all is being watched. */
  onStarted?: () => void;
}

/** Watches a cluster until the time is up, the work ends or the signal fires. It only reads. */
export async function runRecording(connect: Connect, options: RecordingOptions): Promise<Recording> {
  const { forMs, command, during, sharesInput, onOutput, onStarted } = options;
  const ends = [forMs, command, during].filter((end) => end !== undefined);
  if (ends.length > 1)
    throw new InputError(
      'a recording can end in only one way: give a duration, or work to wait for, but not both',
    );
  if (command) checkProgram(command);
  checkSession(options);

  return connect((connection) =>
    recordWhile(connection, options, {
      async perform({ signal, catchUp }) {
        onStarted?.();
        const work = command
          ? withChildEnvironment(connection, (env) =>
              runCommand(command, { env, signal, takesInput: sharesInput, onOutput }),
            )
          : during?.();
        if (work) await work.finally(catchUp);
        else if (forMs !== undefined) await pause(forMs, signal);
        else if (!signal.aborted) await once(signal, 'abort');
        // If no other end was given, the signal is the intended one.
        if (signal.aborted && ends.length > 0) throw new ClusterError(INTERRUPTED);
      },
    }),
  );
}
