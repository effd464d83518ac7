import { CLAIMS, STATEFUL_SETS } from '../api/resource.js';
import { chooseAddons, type Addon, PORTABLE_ADDONS } from '../config/addons.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { type KubeletSettings, watchesMounts } from '../config/kubelet-settings.js';
import { type BuiltFleet, prerequisitesOf } from '../fleet/fleet.js';
import { CHECKED_RESOURCES } from '../write/checks/foreign.js';
import { definedResources } from '../write/prerequisites.js';
import { mergeRules, type PolicyRule, rule, ruleForKind } from './rule.js';
import { rulesForStages } from './stage-permissions.js';

export type Deployable = 'create' | 'bench' | 'run';

type Settings = KubeletSettings & { fleet?: FleetSpec };

/** What a command needs across the cluster, and in the namespace of node leases. */
export function permissionsFor(
  command: Deployable,
  fleet: BuiltFleet | undefined,
  config: Settings,
): { cluster: PolicyRule[]; leases: PolicyRule[] } {
  const leases = (...verbs: string[]): PolicyRule[] => [rule('coordination.k8s.io', 'leases', verbs)];
  if (command === 'run' || !fleet)
    return {
      cluster: [
        rule('', 'nodes', ['list', 'watch', 'patch']),
        rule('', 'pods', ['list', 'watch', 'delete']),
        rule('', 'nodes/status', ['patch']),
        rule('', 'pods/status', ['patch', 'update']),
        ...rulesBeyondPods(config),
        ...rulesForStages(config),
      ],
      leases: leases('get', 'list', 'create', 'patch'),
    };

  const defined = fleet.givenPrerequisites.flatMap(definedResources);
  const ruleFor = ({ apiVersion, kind }: { apiVersion: string; kind: string }, verbs: string[]): PolicyRule =>
    ruleForKind(
      defined.find((resource) => resource.apiVersion === apiVersion && resource.kind === kind) ?? {
        apiVersion,
        kind,
      },
      verbs,
    );
  const isBench = command === 'bench';
  const hasNodes = fleet.groups.some(({ kind }) => kind === 'Node');
  const rules = [
    ...prerequisitesOf(fleet, 'default').map((object) => ruleFor(object, ['get', 'create'])),
    ...fleet.groups.map((group) =>
      ruleFor(group, ['get', 'list', 'create', ...(isBench ? ['watch', 'delete'] : [])]),
    ),
    ...(isBench && fleet.groups.some(({ kind }) => kind === STATEFUL_SETS.kind)
      ? [ruleForKind(CLAIMS, ['list', 'patch', 'delete'])]
      : []),
    // To find what the fleet would do to the objects of others, and to tell whether a pod's node is fake.
    ...CHECKED_RESOURCES.map((resource) => ruleForKind(resource, ['list'])),
  ];
  return { cluster: mergeRules(rules), leases: isBench && hasNodes ? leases('get', 'list', 'delete') : [] };
}

function rulesBeyondPods(config: Settings): PolicyRule[] {
  const { fleet, with: words } = config;
  const needs: Partial<Record<Addon, PolicyRule[]>> = {
    events: [rule('', 'events', ['create', 'patch'])],
    stages: [rule('apiextensions.k8s.io', 'customresourcedefinitions', ['create'])],
    storage: [
      rule('storage.k8s.io', 'storageclasses', ['list', 'watch', 'create']),
      rule('storage.k8s.io', 'csinodes', ['create', 'patch']),
      rule('', 'persistentvolumeclaims', ['list', 'watch']),
      rule('', 'persistentvolumeclaims/status', ['patch']),
      rule('', 'persistentvolumes', ['list', 'watch', 'create', 'patch', 'delete']),
    ],
  };
  const hasDevices = fleet?.nodes.some(({ devices }) => devices?.length);
  const mounted = watchesMounts(config) ? ['secrets', 'configmaps'] : [];
  return [
    ...(hasDevices ? [rule('resource.k8s.io', 'resourceslices', ['list', 'watch', 'create', 'delete'])] : []),
    ...chooseAddons(words, PORTABLE_ADDONS).flatMap((addon) => needs[addon] ?? []),
    ...mounted.map((resource) => rule('', resource, ['list', 'watch'])),
  ];
}
