import type { Status } from '../status/result.js';
import { readStatus } from '../status/status.js';
import { readOptions, SIGNAL } from './option-rules.js';
import { type ClusterAccessOptions, ACCESS_RULES, NAME, connectWith } from './options.js';

export interface StatusOptions extends ClusterAccessOptions {
  /** Only the fleet of this name. Default: all. */
  fleet?: string;
  signal?: AbortSignal;
}

/** How the fleets stand: nodes ready, pods by phase, how full each group and zone is, and why pods wait. */
export async function fleetStatus(given: StatusOptions = {}): Promise<Status> {
  const options = await readOptions('fleetStatus', given, { ...ACCESS_RULES, fleet: NAME, signal: SIGNAL });
  return readStatus(connectWith(options), options);
}
