import { connectTo } from '../kube/http/connection.js';
import type { Status } from '../status/result.js';
import { type StatusQuery, readStatus } from '../status/status.js';
import * as rules from './option-rules.js';
import type { ClusterAccessOptions } from './options.js';
import { readOptions } from './read-options.js';

export interface StatusOptions extends ClusterAccessOptions, StatusQuery {}

/** How the fleets stand: nodes ready, pods by phase, how full each group and zone is, and why pods wait. */
export async function fleetStatus(given: StatusOptions = {}): Promise<Status> {
  const options = await readOptions('fleetStatus', given, {
    ...rules.ACCESS,
    fleet: rules.NAME,
    signal: rules.SIGNAL,
  });
  return readStatus(connectTo(options), options);
}
