import { readFileSync } from 'node:fs';
import { inHome } from './files.js';

/** A step that saves what kubectl lists at that point of a play. */
export const look = (file, query) => ({
  run: ['sh', '-c', `kubectl get ${query} -o json > ${inHome(file)}`],
});

/** The objects that such a step has saved. */
export const seen = (file) => JSON.parse(readFileSync(inHome(file), 'utf8')).items;
