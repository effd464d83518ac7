import type { TextMap } from '../api/object.js';
import { parseQuantity, quantityAsNumber } from '../api/quantity.js';
import { needsEqualLimit } from '../api/requests.js';
import { nameWarning } from '../api/resource-warnings.js';
import { type FleetSpec, type NodeGroupSpec, placeOf, type PodGroupSpec } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import { deepMerge, fieldsOf, filterEntries, itemsOf, omit } from '../maps.js';
import { suggestAmong, type Warn } from '../message.js';
import { createRenderer, type Group, memberName } from './group.js';
import { GROUP_LABEL } from './labels.js';
import { markPod, requireOfNodes } from './ownership.js';
import { padderFor } from './padding.js';

export async function podGroup(spec: PodGroupSpec, fleet: FleetSpec, warn: Warn): Promise<Group> {
  const renderer = await createRenderer(spec, fleet, 'Pod', warn);
  const { requests, tolerations = [], schedulerName, priorityClassName } = spec;
  checkResourceNames(spec);
  const limits = limitsOf(spec);
  const nodeGroups = chooseNodeGroups(spec, fleet);
  const nodeAt = spec.placement === 'spread' ? spreadOver(nodeGroups, spec, fleet) : undefined;
  const pad = padderFor(spec.size);
  const resources = filterEntries({ requests, limits }, (_, map) => map !== undefined);

  return {
    ...renderer,
    podBytes: spec.size === undefined ? undefined : quantityAsNumber(spec.size),
    objectAt(index, values) {
      const [namespace, nodeName] = [renderer.namespaceAt(index, values), nodeAt?.(index)];
      const pod = renderer.draftAt(index, { namespace, nodeName, requests, limits, tolerations, values });
      const given = fieldsOf(pod.spec);
      const [main, ...others] = itemsOf(given.containers);
      if (!main) throw new InputError(`${renderer.origin}: a Pod needs spec.containers`);
      // A pod that was saved from a cluster names the real node that it ran on.
      const isPinned = typeof given.nodeName === 'string' && renderer.source.includes(given.nodeName);
      if (isPinned)
        warn(
          `${renderer.origin}: dropped spec.nodeName, which would be the same on every copy. Use placement: spread, or an expression`,
        );

      if (namespace !== undefined) pod.metadata.namespace = namespace;
      pod.status = undefined;
      pod.spec = deepMerge(isPinned ? omit(given, ['nodeName']) : given, {
        containers: [(requests ?? limits) ? deepMerge(main, { resources }) : main, ...others],
        tolerations: [...itemsOf(given.tolerations), ...tolerations],
        affinity:
          spec.nodeGroups && !nodeAt
            ? requireOfNodes(given.affinity, { key: GROUP_LABEL, operator: 'In', values: spec.nodeGroups })
            : undefined,
        schedulerName,
        priorityClassName,
        nodeName,
      });
      pad?.(pod);
      return markPod(pod, fleet, spec.name);
    },
  };
}

/** Refuses a resource name that the API server would refuse in a Pod, although a Node may have it. */
function checkResourceNames(spec: PodGroupSpec): void {
  for (const field of ['requests', 'limits'] as const) {
    const problem = Object.keys(spec[field] ?? {})
      .map(nameWarning)
      .find(Boolean);
    if (problem) throw new InputError(`${placeOf(spec, field)}: ${problem}`);
  }
}

/** Kubernetes wants a limit equal to the request for what cannot be overcommitted, such as GPUs and hugepages. */
function limitsOf(spec: PodGroupSpec): TextMap | undefined {
  const { requests = {}, limits } = spec;
  for (const [resource, limit] of Object.entries(limits ?? {})) {
    const request = requests[resource] ?? '0';
    if (parseQuantity(request) > parseQuantity(limit))
      throw new InputError(
        `${placeOf(spec, 'limits')}: the limit of ${limit} on ${resource} is below the request of ${request}`,
      );
  }
  const implied = filterEntries(requests, needsEqualLimit);
  return Object.keys(implied).length > 0 ? { ...implied, ...limits } : limits;
}

function chooseNodeGroups(spec: PodGroupSpec, { nodes }: FleetSpec): NodeGroupSpec[] {
  const names = nodes.map(({ name }) => name);
  return (spec.nodeGroups ?? names).map((name) => {
    const group = nodes[names.indexOf(name)];
    if (group) return group;
    throw new InputError(
      `${placeOf(spec, 'nodeGroups')}: no node group is named "${name}".${suggestAmong(name, names)}`,
    );
  });
}

function spreadOver(
  groups: NodeGroupSpec[],
  spec: PodGroupSpec,
  fleet: FleetSpec,
): (index: number) => string | undefined {
  const total = groups.reduce((sum, { count }) => sum + count, 0);
  if (total === 0 && spec.count > 0)
    throw new InputError(`${placeOf(spec, 'placement')}: there are no nodes to spread these pods over`);
  return (index) => {
    let position = index % total;
    for (const { name, count } of groups) {
      if (position < count) return memberName(fleet.name, name, position);
      position -= count;
    }
    return undefined;
  };
}
