// Writes the Fleet and the Scenario of `profile`. Playing them is all that the command does.

import { basename, parse as parsePath } from 'node:path';
import { quantityAsNumber } from '../api/quantity.js';
import { COMPONENTS } from '../cluster/components/components.js';
import { asStored } from '../cluster/settings.js';
import type { ControllerFields } from '../config/controller-schema.js';
import { applyOverrides } from '../config/fleet/overrides.js';
import { API_VERSION } from '../config/fleet/schema.js';
import { emptyFleet, type FleetSpec, type GroupSpec, groupSpecsOf } from '../config/fleet/spec.js';
import type { Config } from '../config/load.js';
import { type Scenario, scenarioSchema } from '../config/scenario-schema.js';
import { InputError } from '../errors.js';
import { type Fields, mapValues, omit } from '../maps.js';
import { message, option, quote, suggestAmong } from '../message.js';
import { inlineDocument } from '../yaml/document.js';
import { validate } from '../yaml/schema.js';

/** What to measure. One of `pods`, `count` and `grow` may have several sizes. */
export interface ProfileRequest {
  /** With no name, it is called after its program. */
  controller: Omit<ControllerFields, 'name'> & { name?: string };
  pods?: number[];
  count?: number[];
  grow?: { group: string; counts: number[] };
  /** The size of each node and pod. It beats that of the config. */
  size?: string;
  track?: string[];
  until?: string;
  /** How long all the sizes together may take. Default: ten minutes for each wait. */
  growthTimeoutMs?: number;
  values?: Fields;
}

const DEFAULT_PODS = [1000, 3000, 10_000];
/** About the size of a real pod. */
const DEFAULT_SIZE = '10Ki';
/** What a default node takes of the fleet's pods. The rest is left for those that the controller makes. */
const NODE_ROOM = { pods: 100, cpu: 28, memory: 224 * 1024 ** 3 };
/** The room that each of a group's other objects gets for pods that the controller makes. */
const PODS_PER_OBJECT = 5;
const INTERPRETER = /^(node|deno|bun|python[\d.]*|ruby|java|sh|bash)$/;

export async function describeProfile(
  config: Config,
  request: ProfileRequest,
): Promise<{ spec: FleetSpec; scenario: Scenario }> {
  if (config.scenario)
    throw new InputError(
      'these files hold a Scenario, and profile writes its own. Add "controllers" to that one, and play it',
    );
  const { controller, track, until, values } = request;
  const { pods = (request.count ?? request.grow) ? undefined : DEFAULT_PODS, count } = request;
  const base = config.fleet ?? { ...emptyFleet(), name: 'profile' };
  // The cluster is the profile's own, so the pods that the controller makes need no toleration.
  const nodes =
    base.nodes.length > 0 ? base.nodes : [{ name: 'node', count: 0, fakeTaint: false, places: {} }];
  const ownPods = pods ? [{ name: 'pod', count: 0, placement: 'spread' as const, places: {} }] : [];
  const given = { ...base, nodes, pods: base.pods.length > 0 ? base.pods : ownPods };

  const growth = chooseGrowth(given, { ...request, pods });
  const [largest, smallest] = [Math.max(...growth.counts), Math.min(...growth.counts)];
  const scaled = await applyOverrides(given, { count: count?.[0], pods: pods?.[0], values });
  const full = withCount(scaled, growth.group, largest);
  const hasNodes = base.nodes.length > 0 || count !== undefined || growth.group === 'node';
  const roomy = hasNodes ? full : withCount(full, 'node', nodesNeededFor(full));
  // Pods need some nodes from the start.
  const isNeededAtStart = given.pods.length > 0 && nodes.some(({ name }) => name === growth.group);
  const spec = withCount(roomy, growth.group, isNeededAtStart ? smallest : 0);
  const sized = <T extends { size?: string }>(group: T): T => ({
    ...group,
    size: request.size ?? group.size ?? DEFAULT_SIZE,
  });

  const name = controller.name ?? nameAfter(controller.run);
  const counts = [...new Set(growth.counts)].sort((a, b) => a - b);
  const timeout = request.growthTimeoutMs && `${request.growthTimeoutMs / 1000}s`;
  const steps = [{ name: 'grow', timeout, grow: { group: growth.group, counts, until, restart: name } }];
  const fields = {
    controllers: [{ name, ...omit<unknown>(asPlainText(controller), ['name']) }],
    track,
    steps,
  };
  const source = inlineDocument(
    asStored({ apiVersion: API_VERSION, kind: 'Scenario', spec: fields }),
    'profile',
  );
  return {
    spec: { ...spec, nodes: spec.nodes.map(sized), pods: spec.pods.map(sized) },
    // The user wrote flags, so a place in this document would tell them nothing.
    scenario: { ...validate(scenarioSchema, source), source: { ...source, place: () => 'profile' } },
  };
}

function chooseGrowth(
  fleet: FleetSpec,
  { pods, count, grow }: ProfileRequest,
): NonNullable<ProfileRequest['grow']> {
  const lists = [pods, count].filter((sizes) => sizes !== undefined && sizes.length > 1);
  if (lists.length + Number(grow !== undefined) > 1)
    throw new InputError(
      message`one thing can grow at a time. Give several sizes to only one of ${option('pods')}, ${option('count')} and ${option('grow')}`,
    );
  if (grow) {
    const names = groupSpecsOf(fleet).map(({ name }) => name);
    if (names.includes(grow.group)) return grow;
    throw new InputError(
      message`${option('grow')}: no group is named ${quote(grow.group)}.${suggestAmong(grow.group, names)}`,
    );
  }
  const counts = lists[0] ?? pods ?? count ?? [];
  const [only, other] = counts === pods ? fleet.pods : fleet.nodes;
  if (only && !other) return { group: only.name, counts };
  throw new InputError(
    message`the config has several groups of ${counts === pods ? 'pods' : 'nodes'}. Name the one to grow with ${option('grow')}`,
  );
}

function withCount(fleet: FleetSpec, name: string, count: number): FleetSpec {
  const set = <T extends GroupSpec>(groups: T[]): T[] =>
    groups.map((group) => (group.name === name ? { ...group, count } : group));
  return { ...fleet, nodes: set(fleet.nodes), pods: set(fleet.pods), objects: set(fleet.objects) };
}

function nodesNeededFor({ pods, objects }: FleetSpec): number {
  const forPods = pods.map(({ count, requests, limits }) => {
    const { cpu = '0', memory = '0' } = { ...limits, ...requests };
    const fitting = Math.min(
      NODE_ROOM.pods,
      NODE_ROOM.cpu / quantityAsNumber(cpu),
      NODE_ROOM.memory / quantityAsNumber(memory),
    );
    return count / Math.max(1, Math.floor(fitting));
  });
  const forObjects = objects.map(({ count }) => (count * PODS_PER_OBJECT) / NODE_ROOM.pods);
  return Math.max(1, Math.ceil([...forPods, ...forObjects].reduce((sum, nodes) => sum + nodes, 0)));
}

/** `manager` for `./bin/manager`, and `operator` for `node operator.js`. */
export function nameAfter([program = '', ...args]: string[]): string {
  const script = INTERPRETER.test(basename(program))
    ? args.find((word) => /^[^-\s]\S*$/.test(word))
    : undefined;
  const words = parsePath(script ?? program)
    .name.toLowerCase()
    .match(/[a-z\d]+/g);
  const name = words?.join('-').slice(0, 50).replace(/-$/, '') ?? 'controller';
  return COMPONENTS.some((component) => component === name) ? `my-${name}` : name;
}

/** In a Scenario these fields hold expressions. What is typed after `profile` is meant as it stands. */
function asPlainText(controller: ProfileRequest['controller']): ProfileRequest['controller'] {
  const escape = (text: string): string => text.replaceAll('{{', '{{concat "{" "{"}}');
  const { run, install, env } = controller;
  return {
    ...controller,
    run: run.map(escape),
    install: install?.map(escape),
    env: env && mapValues(env, escape),
  };
}
