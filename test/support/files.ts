import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

export const inHome = (...path) => join(homedir(), ...path);
export const inProject = (...path) => join(import.meta.dirname, '../..', ...path);

/** Saves text, bytes, or data as JSON, and gives the path. */
export function save(name, content, mode = 0o644) {
  const path = inHome(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    { mode },
  );
  return path;
}

export const fleetDocument = (name, spec) => ({
  apiVersion: 'fake-nodes/v1alpha1',
  kind: 'Fleet',
  metadata: { name },
  spec,
});
export const saveFleet = (name, spec) => save(`${name}.json`, fleetDocument(name, spec));
export const FLEET_HEAD = 'apiVersion: fake-nodes/v1alpha1\nkind: Fleet\n';
export const scenarioDocument = (steps, more = {}) => ({
  apiVersion: 'fake-nodes/v1alpha1',
  kind: 'Scenario',
  spec: { steps, ...more },
});

/** Saves documents as one file, and gives its path. */
export const saveAll = (name, ...documents) =>
  save(name, documents.map((document) => JSON.stringify(document)).join('\n---\n'));
