import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where local clusters and background runs keep their files. */
export function stateFolder(...path: string[]): string {
  return resolve(process.env.FAKE_NODES_HOME || join(homedir(), '.fake-nodes'), ...path);
}
