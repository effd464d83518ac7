import { basename } from 'node:path';
import { checkProgram, runCommand } from '../../record/command.js';
import type { Step } from '../step.js';

interface RunOptions {
  /** The folder of the scenario's file, where the program runs. */
  folder: string;
  background?: boolean;
  /** Whether an earlier command could build the program. */
  mayBeMadeLater: boolean;
}

export function runStep(command: string[], { folder, background, mayBeMadeLater }: RunOptions): Step {
  const [program = ''] = command;
  if (!(mayBeMadeLater && program.includes('/'))) checkProgram(command, folder);
  return {
    // The step's description goes into the result, so it leaves out the arguments, which may hold credentials.
    what: `run ${basename(program)}`,
    async perform({ commands, signal, startInBackground }) {
      const run = (until: AbortSignal): Promise<void> =>
        runCommand(command, { ...commands, folder, signal: until });
      if (background) startInBackground(run);
      else await run(signal);
    },
  };
}
