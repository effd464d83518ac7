// What depends on the version of Kubernetes. Versions after 1.34 were read in its source, and have not been run.

/** The default: the newest version that the tests have run on. */
export const KUBERNETES_VERSION = '1.34.3';

/** The minor versions that have each trait. A gate has a last one, since a server refuses to start with a gate that it has lost. */
const TRAITS = {
  /** Up to 1.22 the scheduler also listens on all interfaces, on a port that needs no credentials. */
  closedPorts: { from: 23 },
  /** A pod that is evicted or preempted does not get the condition DisruptionTarget. */
  noDisruptionConditions: { from: 0, to: 25 },
  /** conda-forge has the servers. For Apple Silicon it is their only source. */
  condaServers: { from: 0, to: 34 },
  /** client-go asks for streaming lists by default, which conda-forge's etcd cannot serve. */
  streamingClients: { from: 35 },
  /** The API server's gate WatchList is on, and can be turned off. */
  watchListGate: { from: 32, to: 37 },
  /** So are its gates DetectCacheInconsistency and SizeBasedListCostEstimate. */
  etcdScanGates: { from: 34, to: 36 },
  /** So is the scheduler's gate ContextualLogging. */
  contextualLoggingGate: { from: 30, to: 36 },
  /** A kubelet lists what it supports in `status.declaredFeatures`, and the scheduler and the API server go by that. */
  declaredFeatures: { from: 36 },
  /** GKE caps what it reserves of a node. */
  cappedGkeReservation: { from: 37 },
} satisfies Record<string, { from: number; to?: number }>;

/** Whether a version, such as `1.34.3` or `v1.36.1-eks-1234`, has this trait. One that is not known has none. */
export function versionHas(version: string | undefined, trait: keyof typeof TRAITS): boolean {
  const { from, to = Infinity }: { from: number; to?: number } = TRAITS[trait];
  const minor = Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1]);
  return minor >= from && minor <= to;
}
