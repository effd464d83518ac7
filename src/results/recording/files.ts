import * as z from 'zod';
import { InputError } from '../../errors.js';
import { fieldsOf } from '../../fields.js';
import { inlineDocument } from '../../yaml/document.js';
import { validate } from '../../yaml/schema.js';
import { type Recording, RECORDING_FORMAT, recordingSchema } from './format.js';

/** The recordings in what `--out` wrote: one, or a list. */
export function recordingsIn(data: unknown, file: string): Recording[] {
  const all: unknown[] = [data].flat();
  if (all.length === 0 || all.some((each) => fieldsOf(each).format !== RECORDING_FORMAT))
    throw new InputError(`${file}: this is not a result of "fake-nodes record", "play" or "bench"`);
  if (all.some((each) => Number(fieldsOf(each).version) > 1))
    throw new InputError(`${file} was written by a newer fake-nodes. Upgrade to read it`);
  const document = inlineDocument(data, file);
  return Array.isArray(data)
    ? validate(z.array(recordingSchema), document)
    : [validate(recordingSchema, document)];
}

/** Runs count as repeats if they share a file and a label, so labels of several files must differ. */
export function labelled(files: { name: string; recordings: Recording[] }[]): Recording[] {
  const holders = (label: string): number =>
    files.filter(({ recordings }) => recordings.some((recording) => recording.label === label)).length;
  if (files.length === 1) return files.flatMap(({ recordings }) => recordings);
  return files.flatMap(({ name, recordings }) =>
    recordings.map((recording) => {
      const { label } = recording;
      return {
        ...recording,
        label: label === undefined ? name : holders(label) > 1 ? `${name}: ${label}` : label,
      };
    }),
  );
}
