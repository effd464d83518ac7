import type { Status } from '../status/result.js';
import { readStatus } from '../status/status.js';
import { type ClusterOptions, connector, fleetOption } from './options.js';

export interface StatusOptions extends ClusterOptions {
  /** Only the fleet of this name. Default: all. */
  fleet?: string;
  signal?: AbortSignal;
}

/** How the fleets stand: nodes ready, pods by phase, how full each group and zone is, and why pods wait. */
export async function fleetStatus(options: StatusOptions = {}): Promise<Status> {
  return readStatus(connector(options), { fleet: fleetOption(options), signal: options.signal });
}
