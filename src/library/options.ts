import { dnsLabel } from '../api/names.js';
import { at, InputError } from '../errors.js';
import { type Connect, connectTo } from '../kube/connection.js';
import type { WriteOptions } from '../write/writer.js';
import { concurrencyNumber, type Parser, positiveNumber, wholeNumber } from '../yaml/scalars.js';

/** Which cluster, as whom. The defaults are kubectl's. A `LocalCluster` can be spread into it. */
export interface ClusterOptions {
  /** The path of a kubeconfig. */
  kubeconfig?: string;
  context?: string;
  /** For objects that name no namespace. */
  namespace?: string;
  /** A user to impersonate. */
  as?: string;
  /** Groups to impersonate. */
  asGroups?: string[];
  /** The deadline of each request. Default: 30,000. */
  requestTimeoutMs?: number;
}

export const milliseconds = wholeNumber(0, 2 ** 31 - 1);

/** Holds an option to the same rule as its flag. */
export function checked<T>(
  name: string,
  value: string | number | undefined,
  parse: Parser<T>,
): T | undefined {
  return value === undefined ? undefined : at(name, () => parse(String(value)));
}

/** The flag for this is `--name`. Under that name it would be ignored in silence, and the call would reach every fleet. */
export function fleetOption(options: { fleet?: string }): string | undefined {
  const isLocalCluster = 'server' in options;
  if ('name' in options && !isLocalCluster && options.fleet === undefined)
    throw new InputError('name: unknown option. Did you mean "fleet"?');
  return checked('fleet', options.fleet, dnsLabel);
}

export function writeOptions({
  concurrency,
  rate,
  signal,
  onProgress,
  onWarning,
}: WriteOptions): WriteOptions {
  return {
    concurrency: checked('concurrency', concurrency, concurrencyNumber),
    rate: checked('rate', rate, positiveNumber),
    signal,
    onProgress,
    onWarning,
  };
}

export function connector(options: ClusterOptions): Connect {
  const { kubeconfig, context, as, asGroups } = options;
  return connectTo({
    ...{ kubeconfig, context, as, asGroups },
    namespace: checked('namespace', options.namespace, dnsLabel),
    requestTimeoutMs: checked('requestTimeoutMs', options.requestTimeoutMs, milliseconds),
  });
}
