import { apiGroupOf } from '../api/resource.js';
import { chooseExtras, type Extra, PORTABLE_EXTRAS } from '../config/extras.js';
import type { FleetSpec } from '../config/fleet-spec.js';
import { type SimulationConfig, watchesMounts } from '../config/simulation.js';
import { type BuiltFleet, prerequisitesOf } from '../fleet/fleet.js';
import { groupBy } from '../maps.js';
import { plural } from '../wording.js';
import { definedResources } from '../write/prerequisites.js';

export type Deployable = 'create' | 'bench' | 'run';

type Settings = SimulationConfig & { fleet?: FleetSpec };

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

/** What a command needs across the cluster, and in the namespace of node leases. */
export function permissionsFor(
  command: Deployable,
  fleet: BuiltFleet | undefined,
  config: Settings,
): { cluster: Rule[]; leases: Rule[] } {
  const leases = (...verbs: string[]): Rule[] => [rule('coordination.k8s.io', 'leases', verbs)];
  if (command === 'run' || !fleet) {
    return {
      cluster: [
        rule('', 'nodes', ['list', 'watch', 'patch']),
        rule('', 'pods', ['list', 'watch', 'delete']),
        { apiGroups: [''], resources: ['nodes/status', 'pods/status'], verbs: ['patch'] },
        ...rulesBeyondPods(config),
      ],
      leases: leases('create', 'patch'),
    };
  }

  const defined = fleet.givenPrerequisites.flatMap(definedResources);
  const ruleFor = ({ apiVersion, kind }: { apiVersion: string; kind: string }, verbs: string[]): Rule => {
    // With no cluster to ask, the plural follows the convention, as in kubectl's own guess.
    const guess = kind === 'Endpoints' ? 'endpoints' : plural(2, kind).slice(2).toLowerCase();
    const name =
      defined.find((resource) => resource.apiVersion === apiVersion && resource.kind === kind)?.plural ??
      guess;
    return rule(apiGroupOf(apiVersion), name, verbs);
  };
  const isBench = command === 'bench';
  const hasNodes = fleet.groups.some(({ kind }) => kind === 'Node');
  const rules = [
    ...prerequisitesOf(fleet, 'default').map((object) => ruleFor(object, ['get', 'create'])),
    ...fleet.groups.map((group) =>
      ruleFor(group, ['get', 'list', 'create', ...(isBench ? ['watch', 'delete'] : [])]),
    ),
    // To say what fake nodes will attract, and to tell whether a pod's node is fake.
    ...(hasNodes ? [rule('apps', 'daemonsets', ['list'])] : isBench ? [rule('', 'nodes', ['list'])] : []),
  ];
  const merged = [
    ...groupBy(rules, ({ apiGroups, resources }) => `${apiGroups.join()} ${resources.join()}`).values(),
  ].map((same) => same.reduce((a, b) => ({ ...a, verbs: [...new Set([...a.verbs, ...b.verbs])] })));
  return { cluster: merged, leases: isBench && hasNodes ? leases('get', 'list', 'delete') : [] };
}

function rulesBeyondPods(config: Settings): Rule[] {
  const { fleet, with: words } = config;
  const needs: Partial<Record<Extra, Rule[]>> = {
    events: [rule('', 'events', ['create', 'patch'])],
    storage: [
      rule('storage.k8s.io', 'storageclasses', ['list', 'watch', 'create']),
      rule('', 'persistentvolumeclaims', ['list', 'watch']),
      rule('', 'persistentvolumeclaims/status', ['patch']),
      rule('', 'persistentvolumes', ['list', 'watch', 'create', 'patch', 'delete']),
    ],
  };
  const hasDevices = fleet?.nodes.some(({ devices }) => devices?.length);
  const mounted = watchesMounts(config) ? ['secrets', 'configmaps'] : [];
  return [
    ...(hasDevices ? [rule('resource.k8s.io', 'resourceslices', ['list', 'watch', 'create', 'delete'])] : []),
    ...chooseExtras(words, PORTABLE_EXTRAS).flatMap((extra) => needs[extra] ?? []),
    ...mounted.map((resource) => rule('', resource, ['list', 'watch'])),
  ];
}

function rule(group: string, resource: string, verbs: string[]): Rule {
  return { apiGroups: [group], resources: [resource], verbs };
}
