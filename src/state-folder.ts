import { renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where fake-nodes keeps its own files, such as those of local clusters. */
export function stateFolder(...path: string[]): string {
  return resolve(process.env.FAKE_NODES_HOME || join(homedir(), '.fake-nodes'), ...path);
}

/** Replaces a small private file of our own, so that a reader finds the old text or the new. One writer at a time. */
export function writeRecord(file: string, text: string): void {
  writeFileSync(`${file}.new`, text, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
