import { labelKey, labelValue } from '../../api/names.js';
import { parseQuantity } from '../../api/quantity.js';
import { applyOverrides, parseAssignment } from '../../config/fleet/overrides.js';
import { objectCount, orExpression, providerName, seedNumber } from '../../config/fleet/schema.js';
import { emptyFleet, type FleetSpec, groupSpecsOf } from '../../config/fleet/spec.js';
import { type Config, loadConfig } from '../../config/load.js';
import { allPresets } from '../../config/machines/presets.js';
import { InputError } from '../../errors.js';
import { buildFleet, type BuildOptions, type BuiltFleet } from '../../fleet/fleet.js';
import { requireValuesRead } from '../../fleet/values.js';
import { deepMerge, type Fields } from '../../maps.js';
import { STDIN } from '../../yaml/read.js';
import { checkedBy, keyAndValue, nonEmpty } from '../../yaml/scalars.js';
import { keyed, one, refuseFlags, type Values } from '../command.js';
import { Terminal } from '../output/terminal.js';
import { configFlag, nameFlag, toggle, zoneList } from './shared.js';

function parseLabel(text: string): [string, string] {
  const [key, value] = keyAndValue(text);
  return [labelKey(key), orExpression(labelValue)(value)];
}

export const shapeFlags = {
  count: one(objectCount, 'Number of nodes. The node groups of a config are scaled in proportion'),
  pods: one(objectCount, 'Number of pods. The pod groups of a config are scaled in proportion'),
  template: one(nonEmpty, 'File with a template for the nodes: a Node manifest, which may use Handlebars'),
  set: keyed(parseAssignment, 'Set key=value, which templates read as {{values.key}} (repeatable)'),
  label: keyed(parseLabel, 'Give the nodes the label key=value (repeatable)'),
  cpu: one(checkedBy(parseQuantity), 'CPU of each node (default: 32)'),
  memory: one(checkedBy(parseQuantity), 'Memory of each node (default: 256Gi)'),
  preset: one(nonEmpty, 'Make the nodes like this cloud machine type, such as m7g.2xlarge', {
    choices: () => allPresets().map(({ name }) => name),
  }),
  provider: one(
    providerName,
    "Reserve resources and limit pods as this service does: eks, gke, aks or none (default: that of the preset's cloud)",
  ),
  zones: one(zoneList, 'Zones to spread the nodes across, such as a,b,c'),
  'no-taint': toggle('Leave out the taint that keeps ordinary pods off fake nodes'),
  'kubelet-config': one(
    nonEmpty,
    "File with a KubeletConfiguration, from which the nodes' allocatable resources are worked out",
  ),
  seed: one(seedNumber, 'Seed for the random values in templates (default: 0)'),
};

export const fleetFlags = { ...configFlag, ...nameFlag, ...shapeFlags };
export type FleetValues = Values<typeof fleetFlags>;

export async function readConfig(files: string[], terminal: Terminal, kwokDefaults = false): Promise<Config> {
  if (files.filter((file) => file === STDIN).length > 1)
    throw new InputError('standard input can be read only once');
  const config = await loadConfig(files, { kwokDefaults });
  for (const warning of config.warnings) terminal.warn(warning);
  return config;
}

export function describesFleet(values: FleetValues, config: Config): boolean {
  return config.fleet !== undefined || values.count !== undefined || values.pods !== undefined;
}

/** The fleet of these files, for a command that needs only its name or its groups. */
export async function readFleet(files: string[], terminal: Terminal): Promise<FleetSpec | undefined> {
  const { fleet } = await readConfig(files, terminal);
  if (files.length > 0 && !fleet)
    throw new InputError(`found no Fleet document in ${files.join(', ')}. Name the fleet with --name`);
  return fleet;
}

/** Refuses the flags that shape a fleet if there is none, for a command that also works without one. */
export function requireFleetForFlags(values: FleetValues, config: Config, typed: string[]): void {
  if (!describesFleet(values, config))
    refuseFlags(
      typed,
      Object.keys({ ...nameFlag, ...shapeFlags }),
      'needs a fleet: --count N, --pods N, or -f with a Fleet config',
    );
}

/** The config's fleet with the flags laid over it. */
export async function specFrom(values: FleetValues, config: Config): Promise<FleetSpec> {
  const spec = await withFleetFlags(values, config);
  await requireValuesRead(assignmentsOf(values), groupSpecsOf(spec));
  return spec;
}

/** As `specFrom`, where more templates than the fleet's may read what --set gives. */
export async function withFleetFlags(values: FleetValues, config: Config): Promise<FleetSpec> {
  if (!describesFleet(values, config))
    throw new InputError('say what to make: --count N, --pods N, or -f with a Fleet config');
  const { name, seed, count, pods, template, cpu, memory, preset, provider, zones } = values;
  const nodeOverrides = {
    ...{ template, cpu, memory, preset, provider, zones, kubeletConfig: values['kubelet-config'] },
    labels: values.label.length > 0 ? Object.fromEntries(values.label) : undefined,
    fakeTaint: values['no-taint'] === undefined ? undefined : !values['no-taint'],
  };
  const spec = await applyOverrides(config.fleet ?? emptyFleet(), {
    ...{ name, seed, count, pods, ...nodeOverrides },
    values: assignmentsOf(values),
    spell: (flag) => `--${flag}`,
  });
  if (spec.nodes.length === 0 && Object.values(nodeOverrides).some((value) => value !== undefined))
    throw new InputError(
      '--template, --label, --cpu and their like shape nodes, but this fleet has none. Add --count N',
    );
  return spec;
}

export function assignmentsOf({ set }: Pick<FleetValues, 'set'>): Fields | undefined {
  return set.length > 0 ? set.reduce<Fields>(deepMerge, {}) : undefined;
}

export async function fleetFrom(
  spec: FleetSpec,
  terminal: Terminal,
  options?: BuildOptions,
): Promise<BuiltFleet> {
  const fleet = await buildFleet(spec, options);
  for (const warning of fleet.warnings) terminal.warn(warning);
  return fleet;
}
