import * as z from 'zod';
import { InputError } from '../errors.js';
import { type Fields, fieldsOf } from '../maps.js';
import { readDocuments, type SourceDocument } from '../yaml/document.js';
import { displayName } from '../yaml/read.js';
import { validate } from '../yaml/schema.js';

export const SCHEDULER_KIND = 'KubeSchedulerConfiguration';

/** A KubeSchedulerConfiguration. What is in it is for the scheduler to judge. */
export interface SchedulerConfig {
  /** Where it is written, for messages. */
  place: string;
  fields: Fields;
}

const schema = z.looseObject({ apiVersion: z.string(), clientConnection: z.looseObject({}).optional() });

export function schedulerConfigIn(document: SourceDocument): SchedulerConfig {
  return { place: document.place([]), fields: validate(schema, document) };
}

export async function readSchedulerConfig(file: string): Promise<SchedulerConfig> {
  const [document, second] = (await readDocuments(file)).filter(
    ({ data }) => fieldsOf(data).kind === SCHEDULER_KIND,
  );
  if (!document || second)
    throw new InputError(`${displayName(file)}: expected one document of kind ${SCHEDULER_KIND}`);
  return schedulerConfigIn(document);
}
