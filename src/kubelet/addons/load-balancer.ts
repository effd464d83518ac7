import { parseRange, rangeOfAddress } from '../../api/addresses.js';
import type { LiveService } from '../../api/object.js';
import { SERVICES } from '../../api/resource.js';
import { ClusterError } from '../../errors.js';
import { unless } from '../../kube/http/api-error.js';
import { withoutManagedFields } from '../../kube/list.js';
import { patch } from '../../kube/operations.js';
import type { NodeContext } from '../context.js';
import { PodAddresses } from '../pod/pod-addresses.js';
import { WorkQueue } from '../work-queue.js';

/** The addresses of load balancers. Like those of pods, they are reserved and never routed. */
const RANGE = parseRange('247.0.0.0/12');

/** Gives an address to each Service of type LoadBalancer that has none, or asks for another. */
export async function startLoadBalancerController(context: NodeContext): Promise<void> {
  const keep = (service: LiveService): LiveService | undefined =>
    service.spec?.type === 'LoadBalancer' ? withoutManagedFields(service) : undefined;
  const [services, pool] = [await context.follow(SERVICES, { keep }), new PodAddresses()];
  const queue = new WorkQueue(context, 'updating a Service', (key) =>
    assignAddress(context, pool, services.cache.get(key)),
  );
  services.subscribe({
    onChange({ key, before, now }) {
      if (before && before.metadata.uid !== now?.metadata.uid) pool.release(before.metadata.uid);
      const held = now?.status?.loadBalancer?.ingress?.flatMap(({ ip }) => ip ?? []);
      if (now && held) pool.claim(now.metadata.uid, held);
      if (now) queue.add(key);
    },
  });
}

async function assignAddress(
  { client, activity }: NodeContext,
  pool: PodAddresses,
  service?: LiveService,
): Promise<undefined> {
  const { metadata, spec, status } = service ?? {};
  const asked = rangeOfAddress(spec?.loadBalancerIP ?? '') && spec?.loadBalancerIP;
  if (!metadata || status?.loadBalancer?.ingress?.some(({ ip }) => !asked || ip === asked)) return;
  const addresses = asked ? [asked] : pool.assign(metadata.uid, [RANGE]);
  if ('full' in addresses) throw new ClusterError(`the range ${addresses.full} is full`);
  const body = { status: { loadBalancer: { ingress: addresses.map((ip) => ({ ip })) } } };
  if (await unless([404, 409], patch(client, SERVICES, metadata, { type: 'merge', body }, 'status')))
    activity.writes.service++;
}
