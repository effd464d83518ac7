import { dnsLabel } from '../api/names.js';
import type { Status } from '../status/result.js';
import { readStatus } from '../status/status.js';
import { begin, type Rules, SIGNAL, TEXT } from './option-rules.js';
import { checked, CONNECTION_RULES, type ClusterAccessOptions, connectWith } from './options.js';

export interface StatusOptions extends ClusterAccessOptions {
  /** Only the fleet of this name. Default: all. */
  fleet?: string;
  signal?: AbortSignal;
}

const RULES: Rules<StatusOptions> = { ...CONNECTION_RULES, fleet: TEXT, signal: SIGNAL };

/** How the fleets stand: nodes ready, pods by phase, how full each group and zone is, and why pods wait. */
export async function fleetStatus(options: StatusOptions = {}): Promise<Status> {
  await begin('fleetStatus', options, RULES);
  return readStatus(connectWith(options), {
    fleet: checked('fleet', options.fleet, dnsLabel),
    signal: options.signal,
  });
}
