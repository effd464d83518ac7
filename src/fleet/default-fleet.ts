import type { Metadata } from '../api/object.js';
import { DEFAULT_FLEET } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import { message, option } from '../message.js';
import { fleetOf, isFakeNode } from './labels.js';

/**
 * The fleet that a command means when it names none: the only one that has nodes, or else the one of the default name.
 * Nothing, if there is no fake node yet.
 */
export function defaultFleet(nodes: Metadata[]): string | undefined {
  const fleets = [...new Set(nodes.flatMap((node) => fleetOf(node) ?? []))].sort();
  if (fleets.includes(DEFAULT_FLEET)) return DEFAULT_FLEET;
  if (fleets.length > 1)
    throw new InputError(`the cluster has several fleets: ${fleets.join(', ')}`, {
      fix: message`Choose one with ${option('fleet')}, or pass ${option('allFleets')}`,
    });
  if (fleets.length === 0 && nodes.some(isFakeNode))
    throw new InputError("the fake nodes of this cluster are kwok's, and of no fleet", {
      fix: message`To act on them, pass ${option('allFleets')}`,
    });
  return fleets[0];
}
