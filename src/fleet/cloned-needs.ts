import { z } from 'zod';
import type { TextMap } from '../api/object.js';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { parseFields, filterEntries, withoutEmpty } from '../maps.js';

// A cloned pod runs without the volumes and devices of its original. An annotation keeps what `fit` must know of them.

const ANNOTATION = 'fake-nodes/cloned-needs';
const VERSION = 1;

const needsSchema = z.object({
  /** The persistent volumes of each pod. */
  volumes: z.int().min(0).optional(),
  /** How many of the pods have their volumes in each zone. */
  zones: z.record(z.string(), z.int().min(1).max(LIMITS.fitPods)).optional(),
  claimsDevices: z.boolean().optional(),
});

export type ClonedNeeds = z.output<typeof needsSchema>;

/** The annotations for a pod or its template. Empty if it needs nothing. */
export function recordNeeds(needs: ClonedNeeds): TextMap {
  const stated = filterEntries<unknown>(withoutEmpty(needs), (_, value) => Boolean(value));
  return Object.keys(stated).length > 0
    ? { [ANNOTATION]: JSON.stringify({ version: VERSION, ...stated }) }
    : {};
}

export function readNeeds(annotations: TextMap = {}): ClonedNeeds {
  const text = annotations[ANNOTATION];
  if (text === undefined) return {};
  const needs = needsSchema.extend({ version: z.literal(VERSION) }).safeParse(parseFields(text)).data;
  if (!needs) throw new InputError(`the annotation ${ANNOTATION} is damaged, or from a newer fake-nodes`);
  return needs;
}
