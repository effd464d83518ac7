import type { SideEffect } from '../config/side-effects.js';
import type { TargetOptions } from '../kube/config/kubeconfig.js';
import type { ConnectionOptions } from '../kube/http/connection.js';
import type { Consent } from '../write/checks/checks.js';

// The options that several library functions share.

/** Which cluster, as whom. The defaults are kubectl's. A `LocalCluster` can be spread into it. */
export interface ClusterOptions extends TargetOptions, Pick<ConnectionOptions, 'requestTimeoutMs'> {}

/** The options of a function that has no use for a namespace. */
export type ClusterAccessOptions = Omit<ClusterOptions, 'namespace'>;

export interface CommonOptions {
  /** Ends the work early. Requests that are in flight finish, so that the result stays true. */
  signal?: AbortSignal;
  /** Called with what a person should know, but that is no failure. */
  onWarning?: (message: string) => void;
}

/** The options of a feature as a program gives them. They are documented where the feature declares them. */
export type Public<Options> = Omit<Options, keyof CommonOptions> & CommonOptions;

/** What a function that writes a fleet may do to a cluster that others use. */
export interface ConsentOptions<Effect = SideEffect> {
  /** Allow fake nodes beside real ones, like `--yes`. */
  allowRealCluster?: boolean;
  /** What else the fleet may do to a shared cluster, like `--allow`. A refusal names the value. */
  allow?: Effect | Effect[];
}

export function consentOf({ allowRealCluster, allow }: Consent & { allowRealCluster?: boolean }): Consent {
  return { allow, confirm: () => allowRealCluster === true };
}
