import { parseRange, rangeOfAddress } from '../../api/addresses.js';
import { SERVICES } from '../../api/resource.js';
import type { LiveService } from '../../api/wire.js';
import { ClusterError } from '../../errors.js';
import { unless } from '../../kube/http/api-error.js';
import { withoutManagedFields } from '../../kube/list.js';
import { patch } from '../../kube/operations.js';
import { Informer } from '../../kube/watch/informer.js';
import type { Controller, NodeContext } from '../context.js';
import { PodAddresses } from '../pod/pod-addresses.js';
import { WorkQueue } from '../work-queue.js';

/** Reserved and never routed, like the addresses of pods. */
const RANGE = parseRange('247.0.0.0/12');

/** Gives an address to each Service of type LoadBalancer that has none, or asks for another. */
export class LoadBalancerController implements Controller {
  readonly #context: NodeContext;
  readonly #services: Informer<LiveService>;
  readonly #addresses = new PodAddresses();
  readonly #queue: WorkQueue;

  static async watch(context: NodeContext): Promise<LoadBalancerController> {
    const keep = (service: LiveService): LiveService | undefined =>
      service.spec?.type === 'LoadBalancer' ? withoutManagedFields(service) : undefined;
    return new LoadBalancerController(context, await context.follow(SERVICES, { keep }));
  }

  private constructor(context: NodeContext, services: Informer<LiveService>) {
    [this.#context, this.#services] = [context, services];
    this.#queue = new WorkQueue(context, 'updating a Service', (key) => this.#reconcile(key));
    services.subscribe({
      onChange: ({ key, before, now }) => {
        if (before && before.metadata.uid !== now?.metadata.uid) this.#addresses.release(before.metadata.uid);
        const held = now?.status?.loadBalancer?.ingress?.flatMap(({ ip }) => ip ?? []);
        if (now && held) this.#addresses.claim(now.metadata.uid, held);
        if (now) this.#queue.add(key);
      },
    });
  }

  run(): Promise<void> {
    return this.#queue.runUntil(this.#context.client.signal);
  }

  async #reconcile(key: string): Promise<undefined> {
    const { client, activity } = this.#context;
    const { metadata, spec, status } = this.#services.cache.get(key) ?? {};
    const asked = rangeOfAddress(spec?.loadBalancerIP ?? '') && spec?.loadBalancerIP;
    if (!metadata || status?.loadBalancer?.ingress?.some(({ ip }) => !asked || ip === asked)) return;
    const addresses = asked ? [asked] : this.#addresses.assign(metadata.uid, [RANGE]);
    if ('full' in addresses) throw new ClusterError(`the range ${addresses.full} is full`);
    const body = { status: { loadBalancer: { ingress: addresses.map((ip) => ({ ip })) } } };
    if (await unless([404, 409], patch(client, SERVICES, metadata, { type: 'merge', body }, 'status')))
      activity.writes.service++;
  }
}
