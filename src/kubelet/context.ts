import type { LiveNode, LivePod } from '../api/object.js';
import type { Resource } from '../api/resource.js';
import type { Clock } from '../clock.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import type { Client } from '../kube/http/client.js';
import type { Informer, InformerOptions } from '../kube/watch/informer.js';
import type { Tasks } from '../tasks.js';
import type { Activity } from './activity.js';
import type { KubeletScope } from './scope.js';
import { WorkQueue } from './work-queue.js';

/** Says which kinds have Stages, which take the place of the built-in behaviour. */
export interface StagedKinds {
  governs: (resource: Resource) => boolean;
  onChange: (listener: () => void) => unknown;
}

/** What all controllers share. The caches hold whole objects, less their managed fields. */
export interface NodeContext {
  client: Client & { signal: AbortSignal };
  config: KubeletSettings;
  clock: Clock;
  /** Runs work beside the others. It must end when the client's signal fires, and its failure ends the kubelet. */
  start: Tasks['start'];
  /** Every work queue, for the metric of their length and for telling when the kubelet is behind. */
  queues: Set<WorkQueue>;
  scope: KubeletScope;
  activity: Activity;
  concurrency: number;
  /** Whether the cluster is one that we started, where nothing is real. */
  isLocal: boolean;
  /** Whether the client has a local cluster's own kubeconfig, and so may do anything. */
  isAdmin: boolean;
  /** Lists a kind, and keeps its cache current for as long as the kubelet runs. */
  follow: <Kept>(resource: Resource, options: InformerOptions<Kept>) => Promise<Informer<Kept>>;
  /** The nodes that are ours to act for. */
  nodes: Informer<LiveNode>;
}

export interface PodContext extends NodeContext {
  /** The pods of those nodes, and the addresses of others that hold one of ours. */
  pods: Informer<LivePod>;
}
