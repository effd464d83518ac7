// Objects of any kind that are followed until they reach a state, as `track` and `readyWhen` ask.
import type { Live } from '../api/object.js';
import { apiGroupOf, type Resource, resourceId } from '../api/resource.js';
import { parseTrack, parseWaitCondition } from '../api/wait-condition.js';
import { InputError } from '../errors.js';
import { atTheirLargest } from '../fleet/fleet.js';
import type { CheckedGroup } from '../fleet/group.js';
import { fleetOf, fleetSelector, GROUP_LABEL } from '../fleet/labels.js';
import { discoverAll, discoverKind } from '../kube/discovery.js';
import type { Client } from '../kube/http/client.js';
import { didYouMean, quote } from '../message.js';

/** Which objects to follow, and until what. */
export interface Tracked {
  /** What the metrics call them, such as `databases.example.com`. */
  name: string;
  resource: Resource;
  labelSelector?: string;
  /** The state, as for `kubectl wait --for`. */
  state: string;
}

/** What an observer keeps of a tracked object. */
export interface TrackedState {
  uid: string;
  fleet?: string;
  /** The `name` of its `Tracked`. */
  name: string;
  isTerminating: boolean;
  /** What keeps it from the state. */
  obstacle?: string;
}

export function trackedStateOf({ name, state }: Tracked): (object: Live) => TrackedState {
  const obstacleOf = parseWaitCondition(state);
  return (object) => ({
    uid: object.metadata.uid,
    fleet: fleetOf(object.metadata),
    name,
    isTerminating: object.metadata.deletionTimestamp !== undefined,
    obstacle: obstacleOf(object),
  });
}

/** Finds the kind of each `RESOURCE:STATE` in the cluster. The resource may be a plural or a kind, and its API group may be left out. */
export async function resolveTracks(client: Client, texts: string[]): Promise<Tracked[]> {
  if (texts.length === 0) return [];
  const { resources } = await discoverAll(client);
  return [...new Set(texts)].map(parseTrack).map(({ resource: name, state }) => {
    const exact = resources.filter((resource) => resourceId(resource) === name);
    const [resource, rival] = exact.length > 0 ? exact : resources.filter((each) => isCalled(each, name));
    if (resource && !rival) return { name, resource, state };
    throw new InputError(
      resource && rival
        ? `cannot track ${quote(name)}: it could be ${resourceId(resource)} or ${resourceId(rival)}`
        : `cannot track ${quote(name)}: the cluster has no such resource.${didYouMean(name, resources.map(resourceId)) || ' Install its CRD first'}`,
    );
  });
}

/** What to follow for those of a fleet's groups that have a `readyWhen`. */
export async function resolveReadyWhen(
  client: Client,
  fleet: string,
  groups: CheckedGroup[],
): Promise<Tracked[]> {
  const tracked: Tracked[] = [];
  for (const { name, apiVersion, kind, origin, readyWhen: state } of atTheirLargest(groups)) {
    if (state === undefined) continue;
    const resource = await discoverKind(client, { apiVersion, kind });
    if (!resource)
      throw new InputError(
        `${origin}: cannot follow readyWhen, since the cluster has no kind ${kind} in ${apiVersion}`,
      );
    const labelSelector = `${fleetSelector(fleet)},${GROUP_LABEL}=${name}`;
    tracked.push({ name: resourceId(resource), resource, labelSelector, state });
  }
  return tracked;
}

function isCalled({ apiVersion, plural, kind }: Resource, name: string): boolean {
  return [plural, kind.toLowerCase()].some(
    (word) => name === word || name === `${word}.${apiGroupOf(apiVersion)}`,
  );
}
