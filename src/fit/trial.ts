import { ClusterError } from '../errors.js';
import { HOSTNAME_LABEL } from '../fleet/labels.js';
import { groupBy } from '../maps.js';
import { isVerdict } from './scheduling-results.js';
import { asDead, type Host } from './supply.js';
import type { Placement, Resident, Admitted, Entrant, Ground, Refused } from './trial-cluster.js';

/** Packs the pods onto these nodes, from empty. */
export async function holdTrial(ground: Ground, entrants: Entrant[], hosts: Host[]): Promise<Placement> {
  await ground.clear();
  await ground.add(hosts);
  return place(ground, entrants);
}

/** Takes one zone of a filled cluster down, and offers its pods again in the order that `arrange` gives. Gives those that found no place. */
export async function holdOutageTrial(
  ground: Ground,
  { hosts, placed, zone }: { hosts: Host[]; placed: Resident[]; zone: string },
  arrange: (entrants: Entrant[]) => Entrant[],
): Promise<Refused[]> {
  const dead = new Set(hosts.filter((host) => host.zone === zone).map(({ node }) => node.metadata.name));
  const evicted = placed.filter(({ node }) => dead.has(node));
  if (evicted.length === 0) return [];
  await ground.clear();
  await ground.add(
    hosts.map((host) => (host.zone === zone ? asDead(host) : host)),
    placed.filter(({ node }) => !dead.has(node)),
    evicted,
  );
  // Room is kept even for a pod whose volumes cannot follow it.
  return (await place(ground, arrange(evicted.map(({ id, sort, labels }) => ({ id, sort, labels })))))
    .refused;
}

async function place(ground: Ground, entrants: Entrant[]): Promise<Placement> {
  const [placed, lost]: [Resident[], Refused[]] = [[], []];
  // A verdict is final once no pod has been bound since, or where no other pod could help.
  for (let waiting = entrants; ;) {
    const { placed: bound, refused } = await ground.offer(waiting);
    for (const resident of bound) placed.push(resident);
    const mayYetFit = ({ sort, reason }: Refused): boolean => !isVerdict(reason) || needsOthers(sort);
    const again = refused.length < waiting.length ? refused.filter(mayYetFit) : [];
    const error = again.length === 0 ? refused.find(({ reason }) => !isVerdict(reason)) : undefined;
    if (error)
      throw new ClusterError(`the scheduler failed on a pod of ${error.sort.owner}: ${error.reason}`);
    if (again.length === 0) return { placed, refused: [...lost, ...refused] };
    for (const entrant of refused) if (!mayYetFit(entrant)) lost.push(entrant);
    waiting = again;
  }
}

/** After a trial: its refused pods with their reasons now, if not one fits even on these empty nodes. */
export async function stuckDespite(
  ground: Ground,
  refused: Refused[],
  spares: Host[],
): Promise<Refused[] | undefined> {
  const likeOf = ({ sort, zone = '' }: Entrant): string => `${sort.id} ${zone}`;
  const oneOfEach = [...groupBy(refused, likeOf).values()].map(([first]) => first);
  await ground.add(spares);
  const reasons = new Map(
    (await ground.offer(oneOfEach)).refused.map((entrant) => [likeOf(entrant), entrant.reason]),
  );
  return reasons.size < oneOfEach.length
    ? undefined
    : refused.map((entrant) => ({ ...entrant, reason: reasons.get(likeOf(entrant)) ?? '' }));
}

/** An empty node is of no use to such a pod, and yet more nodes may be: they leave more room beside its partner. */
export function needsPartnerOnNode({ admitted }: Admitted): boolean {
  const terms = admitted.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(({ topologyKey }) => topologyKey === HOSTNAME_LABEL);
}

function needsOthers({ admitted: { affinity, topologySpreadConstraints = [] } }: Admitted): boolean {
  return (
    affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution !== undefined ||
    topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
  );
}
