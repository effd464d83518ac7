import type { Range } from '../api/addresses.js';
import { isReady } from '../api/conditions.js';
import type { LiveNode, LivePod } from '../api/wire.js';
import type { SimulationConfig } from '../config/simulation.js';
import { failedUntil } from '../fleet/marks.js';
import { compileLifecycle, type Course } from './lifecycle.js';
import { podRanges, UpperAddresses } from './pod-addresses.js';
import { connectPod } from './pod-network.js';
import { podStatus } from './pod-status.js';
import { nextPodStep } from './pod-step.js';
import { createScope, type Scope } from './scope.js';

/** Starts pods before they are stored, as the local cluster's `run` would a moment after. */
export class HeadStart {
  readonly #addresses: UpperAddresses;
  readonly #config: SimulationConfig;
  readonly #scope: Scope;
  readonly #ranges: Range[];
  readonly #courseOf: (pod: LivePod) => Course;

  /** `held` are the addresses that pods have already. */
  constructor(config: SimulationConfig, held: ReadonlySet<string>) {
    this.#addresses = new UpperAddresses(held);
    this.#config = config;
    this.#scope = createScope({ kwok: config.kwok, isLocal: true });
    this.#ranges = podRanges(config.kwok.cidr);
    this.#courseOf = compileLifecycle(config.lifecycle ?? { rules: [] });
  }

  /** The new pod as Running, or as it is where `run` has more to decide or to wait for. */
  start(pod: LivePod, node: LiveNode, now: number): LivePod {
    const isNodeUp =
      this.#scope.manages(node.metadata) && isReady(node) && failedUntil(node.metadata) === undefined;
    if (!isNodeUp || this.#scope.disregards(pod.metadata) || hasClaim(pod)) return pod;
    const step = nextPodStep(pod, this.#courseOf(pod), now, now);
    if (step?.type !== 'report' || step.runState.name !== 'running') return pod;

    const network = connectPod(pod, node, this.#config.kwok, (podCIDRs) =>
      this.#addresses.assign(podCIDRs ?? this.#ranges),
    );
    if ('full' in network) return pod;
    return { ...pod, status: { ...pod.status, ...podStatus(pod, step.runState, network, now) } };
  }
}

function hasClaim({ spec }: LivePod): boolean {
  return (
    Boolean(spec?.resourceClaims?.length) ||
    (spec?.volumes?.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral) ?? false)
  );
}
