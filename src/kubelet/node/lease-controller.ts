import type { LiveMetadata, Metadata } from '../../api/object.js';
import { LEASE_NAMESPACE, LEASES, typeMeta } from '../../api/resource.js';
import { pause } from '../../clock.js';
import { FLEET_LABEL, fleetOf, LEASE_ANNOTATION, MANAGED_BY, PRODUCT } from '../../fleet/labels.js';
import { lateRenewalMs } from '../../fleet/node/backlog.js';
import { failureOf } from '../../fleet/node/failure.js';
import { unless } from '../../kube/http/api-error.js';
import { list } from '../../kube/list.js';
import { get, patch, post, versionIn } from '../../kube/operations.js';
import { plural } from '../../message.js';
import { isOfRun, type LiveLease, msUntilAbandoned, msUntilRenewed } from '../../observe/leases.js';
import { seededFraction } from '../../random.js';
import type { NodeContext } from '../context.js';
import { WorkQueue } from '../work-queue.js';

const DEFAULT_LEASE_SECONDS = 40;

/** Waking up costs more than the requests do, so renewals go in batches. */
const TICK_MS = 500;
/** Leases have a bound of their own, so that a flood of pods cannot starve them. */
const CONCURRENCY = 32;

/** Clears an object's managed fields for good. Tracking them is much of what a renewal costs the server. */
const UNTRACKED = { managedFields: [{}] };

/** A cluster is busy if so many objects change in one tick. With fewer nodes than this, renewals are no burden to it. */
const BUSY = { changes: 20, nodes: 1000 };

interface LeaseOptions {
  /** Tells the nodes that are known to have another kubelet, whatever their leases say. */
  isTaken: (node: Metadata) => boolean;
  /** Whether the grace period is known to be a whole lease, so that every other renewal may be left out while the cluster is busy. */
  maySkip?: boolean;
}

interface Holder {
  node: LiveMetadata;
  /** When its renewal is due. Infinity while that is queued or under way. */
  due: number;
  /** The lease's resourceVersion as we last knew it, so that a renewal fails if another has renewed it. Absent if there is none. */
  version?: string;
  /** The last stored renewTime and those sent since. They identify our own renewal if its reply was lost. */
  renewTimes: string[];
  /** Whether its last renewal was left out. */
  wasSkipped?: boolean;
}

/**
 * Renews the Lease of each node that is up, four times in its duration, spread evenly over time.
 * A node whose lease something else renews is hidden from all controllers, until that stops.
 */
export class LeaseController {
  /** The node whose lease was renewed last. */
  lastRenewed: string | undefined;
  readonly #context: NodeContext;
  readonly #holders = new Map<string, Holder>();
  readonly #queue: WorkQueue;

  /** For each fleet, the node whose lease was made first. */
  readonly #firstOfFleet = new Map<string | undefined, Holder>();
  readonly #isTaken: LeaseOptions['isTaken'];
  readonly #maySkip: boolean;
  /** The duration of a lease, unless its node states another. */
  readonly #usualSeconds: number;

  static async start(
    context: NodeContext,
    { isTaken, maySkip = false }: LeaseOptions,
  ): Promise<LeaseController> {
    const pick = (lease: LiveLease): [string, LiveLease] | undefined =>
      context.nodes.cache.has(lease.metadata.name) ? [lease.metadata.name, lease] : undefined;
    const items = await list(context.client, LEASES, { namespace: LEASE_NAMESPACE }, pick);
    const controller = new LeaseController(context, items, { isTaken, maySkip });
    context.start(controller.#run());
    return controller;
  }

  private constructor(
    context: NodeContext,
    leases: [string, LiveLease][],
    { isTaken, maySkip }: Required<LeaseOptions>,
  ) {
    [this.#context, this.#isTaken, this.#maySkip] = [context, isTaken, maySkip];
    this.#usualSeconds = context.config.kwok.nodeLeaseDurationSeconds ?? DEFAULT_LEASE_SECONDS;
    this.#queue = new WorkQueue(context, 'renewing a lease', (name) => this.#reconcile(name), {
      concurrency: CONCURRENCY,
      behindMs: lateRenewalMs(this.#usualSeconds),
    });
    context.nodes.subscribe({
      onChange: ({ key, now, isInitial }) => {
        if (now && (this.#isRenewing(now.metadata) || isTaken(now.metadata)))
          this.#keep(now.metadata, isInitial);
        else if (!context.nodes.hidden.has(key)) this.#holders.delete(key);
      },
    });
    for (const [name, lease] of leases) {
      const holder = this.#holders.get(name);
      const waitMs = holder ? this.#inspectLease(holder, lease) : 0;
      if (holder && waitMs > 0) holder.due = context.clock.monotonic() + waitMs;
    }
  }

  async #run(): Promise<void> {
    const { client, clock, activity } = this.#context;
    let changes = activity.changes;
    while (!client.signal.aborted) {
      const now = clock.monotonic();
      const isBusy = activity.changes - changes >= BUSY.changes && this.#holders.size >= BUSY.nodes;
      changes = activity.changes;
      for (const holder of this.#holders.values()) {
        if (holder.due > now) continue;
        holder.wasSkipped = this.#maySkip && isBusy && this.#canSkip(holder);
        if (holder.wasSkipped) holder.due = now + 0.9 * this.#intervalMs(holder.node);
        else this.#schedule(holder);
      }
      await pause(TICK_MS, client.signal, clock);
    }
  }

  /** The first lease of a fleet shows that it is served, and a node with a lease duration of its own is renewed as that says. */
  #canSkip(holder: Holder): boolean {
    const { node, wasSkipped } = holder;
    return (
      !wasSkipped && this.#firstOfFleet.get(fleetOf(node)) !== holder && !node.annotations?.[LEASE_ANNOTATION]
    );
  }

  #keep(node: LiveMetadata, isInitial: boolean): void {
    const known = this.#holders.get(node.name);
    if (known?.node.uid === node.uid) {
      known.node = node;
      return;
    }
    // A new node has a whole grace period, so its lease need not compete with the creation of the rest.
    const holder: Holder = {
      node,
      renewTimes: [],
      // An earlier run may have left this node's last renewal out.
      wasSkipped: isInitial,
      due: this.#context.clock.monotonic() + seededFraction(node.name) * this.#intervalMs(node),
    };
    this.#holders.set(node.name, holder);
    if (this.#isTaken(node)) this.#hide(node.name);
    else this.#renewIfFirst(holder, isInitial);
  }

  /** Renews the first node of a fleet at once, since its lease tells `hasKubelet` that the fleet is served. */
  #renewIfFirst(holder: Holder, isInitial: boolean): void {
    const first = this.#firstOfFleet.get(fleetOf(holder.node));
    if (first && this.#holders.get(first.node.name) === first) return;
    this.#firstOfFleet.set(fleetOf(holder.node), holder);
    if (isInitial) holder.due = 0;
    else this.#schedule(holder);
  }

  #schedule(holder: Holder): void {
    holder.due = Infinity;
    this.#queue.add(holder.node.name);
  }

  async #reconcile(name: string): Promise<undefined> {
    const holder = this.#holders.get(name);
    if (holder?.due !== Infinity) return;
    let waitMs = this.#intervalMs(holder.node) * (0.96 + 0.08 * Math.random());
    try {
      waitMs = (await this.#renewUnlessHeld(holder)) || waitMs;
    } catch (error) {
      this.#context.activity.fail(this.#queue.what, error);
      waitMs /= 4;
    }
    holder.due = this.#context.clock.monotonic() + waitMs;
  }

  /** Renews the lease and returns 0. If the lease is or may be another kubelet's, returns the time until the next check. */
  async #renewUnlessHeld(holder: Holder): Promise<number> {
    const { client, nodes } = this.#context;
    const { name } = holder.node;
    // The informer does not tell when a hidden node is deleted.
    if (!nodes.hidden.has(name) && !(nodes.cache.has(name) && this.#isRenewing(holder.node))) {
      this.#holders.delete(name);
      return 0;
    }
    if (this.#isTaken(holder.node)) return this.#intervalMs(holder.node) / 4;
    if (nodes.cache.has(name) && (await this.#renew(holder))) return 0;
    const lease = await get<LiveLease>(client, LEASES, { name, namespace: LEASE_NAMESPACE });
    const waitMs = lease ? this.#inspectLease(holder, lease) : 0;
    if (waitMs > 0) return waitMs;
    if (!lease) holder.version = undefined;
    nodes.reveal(name);
    return this.#holders.get(name) === holder && (await this.#renew(holder)) ? 0 : TICK_MS;
  }

  /** Returns the time for which a lease is to be left alone, and hides its node if another is renewing it. */
  #inspectLease(holder: Holder, lease: LiveLease): number {
    const now = this.#context.clock.now();
    const isFirstSight = holder.version === undefined;
    holder.version = lease.metadata.resourceVersion;
    if (holder.renewTimes.includes(lease.spec?.renewTime ?? '')) return 0;
    // The lease may be ours from before a restart, or a second `run`'s. If it is renewed when due, it is the other's.
    if (isFirstSight && isOfRun(lease)) return msUntilRenewed(lease, this.#seconds(holder.node), now);
    const waitMs = msUntilAbandoned(lease, now);
    if (waitMs > 0) this.#hide(holder.node.name);
    return waitMs;
  }

  #hide(name: string): void {
    const { nodes, activity } = this.#context;
    if (nodes.hidden.has(name)) return;
    nodes.hide(name);
    activity.warn(
      'other kubelet',
      () => `ignoring ${plural(nodes.hidden.size, 'node')} that another kubelet keeps alive, such as ${name}`,
    );
  }

  /** Renews or creates the lease. Returns false if someone else has changed it meanwhile. */
  async #renew(holder: Holder): Promise<boolean> {
    const { client, activity } = this.#context;
    const { name, uid } = holder.node;
    const renewTime = new Date(this.#context.clock.now()).toISOString().replace('Z', '000Z');
    const spec = { holderIdentity: name, leaseDurationSeconds: this.#seconds(holder.node), renewTime };
    const fleet = fleetOf(holder.node);
    const metadata = {
      name,
      namespace: LEASE_NAMESPACE,
      labels: fleet === undefined ? undefined : { [MANAGED_BY]: PRODUCT, [FLEET_LABEL]: fleet },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }],
    };
    holder.renewTimes.push(renewTime);
    const seen = { name, namespace: LEASE_NAMESPACE, resourceVersion: holder.version };
    const writing =
      holder.version === undefined
        ? post(client, LEASES, { ...typeMeta(LEASES), metadata, spec })
        : patch(client, LEASES, seen, { type: 'merge', body: { metadata: UNTRACKED, spec } });
    const reply = await unless([404, 409], writing);
    if (!reply) return false;
    [holder.version, holder.renewTimes] = [versionIn(reply), [renewTime]];
    activity.writes.lease++;
    this.lastRenewed = name;
    return true;
  }

  /** Whether to renew a node's lease. A failed node's stops, but not so early that the failure would be detected ahead of its time. */
  #isRenewing(node: LiveMetadata): boolean {
    const failure = failureOf(node);
    if (failure?.mode !== 'unreachable') return true;
    // The controller manager's grace period is at least the usual lease, and a quarter of that may have passed since a renewal,
    // or half if one was left out.
    return (
      Number.isFinite(failure.detectAt) &&
      this.#context.clock.now() < failure.detectAt - (this.#maySkip ? 500 : 750) * this.#usualSeconds
    );
  }

  #seconds({ annotations }: LiveMetadata): number {
    const own = Number(annotations?.[LEASE_ANNOTATION]);
    return Number.isInteger(own) && own > 0 ? own : this.#usualSeconds;
  }

  #intervalMs(node: LiveMetadata): number {
    return (this.#seconds(node) * 1000) / 4;
  }
}
