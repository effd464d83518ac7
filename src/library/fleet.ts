import type { KubeObject } from '../api/object.js';
import { applyOverrides } from '../config/fleet/overrides.js';
import { API_VERSION, fleetSchema } from '../config/fleet/schema.js';
import { emptyFleet, type FleetSpec, mergeFleet } from '../config/fleet/spec.js';
import { type Config, emptyConfig, loadConfig } from '../config/load.js';
import { InputError } from '../errors.js';
import { buildFleet, type BuiltFleet, fleetObjects, sizeOf } from '../fleet/fleet.js';
import { parseShard } from '../fleet/shard.js';
import { formatMessage } from '../message.js';
import { inlineDocument, type SourceDocument } from '../yaml/document.js';
import { validate } from '../yaml/schema.js';
import type { FleetSpecDefinition } from './definitions.js';
import type { ReadOptions } from './option-rules.js';
import * as rules from './option-rules.js';
import { readOptions } from './read-options.js';

/** The `spec` of a Fleet config, with the fleet's `name` beside it. */
export interface FleetDefinition extends FleetSpecDefinition {
  /** The name of the fleet. Default: `fake`. */
  name?: string;
}

/** What to change about a fleet as it is loaded, like the flags of the same names. */
export interface FleetOptions {
  name?: string;
  /** Total nodes. The node groups are scaled in proportion. */
  count?: number;
  /** Total pods. The pod groups are scaled in proportion. */
  pods?: number;
  /** This process's part, such as `0/4`. */
  shard?: string;
}

const RULES = { name: rules.NAME, count: rules.COUNT, pods: rules.COUNT, shard: rules.textOf(parseShard) };

/** A checked fleet. Its objects are made on demand, and are the same every time. */
export interface Fleet {
  readonly name: string;
  /** The number of objects, without prerequisites. */
  readonly size: number;
  /** What looked wrong in the config or templates, without being an error. */
  readonly warnings: readonly string[];
  /** Every object in order: prerequisites, nodes, other objects, pods. Each is yours to change. */
  objects(): Iterable<KubeObject>;
}

/**
 * Makes a fleet from code. Template paths are relative to the working directory.
 * @throws {@link InputError} with every mistake that was found.
 */
export async function defineFleet(definition: FleetDefinition, options: FleetOptions = {}): Promise<Fleet> {
  const overrides = await readOptions('defineFleet', options, RULES);
  const document = documentOf('Fleet', definition, 'defineFleet');
  const fleet = await mergeFleet(emptyFleet(), validate(fleetSchema, document), document);
  return finish(fleet, overrides, emptyConfig(), []);
}

/**
 * Makes a fleet from config files; the later wins. Their `PodLifecycle`, `KwokConfiguration` and
 * `KubeSchedulerConfiguration` documents stay with the fleet, and reach a local cluster when the fleet is written there.
 * @throws {@link InputError} with every mistake that was found.
 */
export async function loadFleet(files: string | string[], options: FleetOptions = {}): Promise<Fleet> {
  const overrides = await readOptions('loadFleet', options, RULES);
  const config = await loadConfig([files].flat());
  if (!config.fleet) throw new InputError(`found no Fleet document in ${[files].flat().join(', ')}`);
  return finish(config.fleet, overrides, config, [files].flat());
}

/** The document that a definition stands for. `origin` names it in messages. */
export function documentOf(
  kind: string,
  { name, ...spec }: { name?: string },
  origin: string,
): SourceDocument {
  return inlineDocument(
    { apiVersion: API_VERSION, kind, metadata: { name }, spec: structuredClone(spec) },
    origin,
  );
}

interface FleetInternals {
  spec: FleetSpec;
  built: BuiltFleet;
  config: Config;
  /** The files that it was loaded from. */
  files: string[];
}

const internals = new WeakMap<Fleet, FleetInternals>();

export function isFleet(value: object): value is Fleet {
  return internals.has(value as Fleet);
}

export function internalsOf(fleet: Fleet): FleetInternals {
  const found = internals.get(fleet);
  if (!found) throw new InputError('expected a fleet from defineFleet or loadFleet. Is an await missing?');
  return found;
}

async function finish(
  given: FleetSpec,
  { shard, ...overrides }: ReadOptions<FleetOptions, typeof RULES>,
  config: Config,
  files: string[],
): Promise<Fleet> {
  const spec = await applyOverrides(given, overrides);
  const built = await buildFleet(spec, { shard });
  const fleet: Fleet = {
    name: built.name,
    size: sizeOf(built.groups, built.shard),
    warnings: [...config.warnings, ...built.warnings].map((warning) => formatMessage(warning)),
    *objects() {
      // The fleet's own objects share their constant parts, so each is copied.
      for (const object of fleetObjects(built)) yield JSON.parse(JSON.stringify(object)) as KubeObject;
    },
  };
  internals.set(fleet, { spec, built, config, files });
  return fleet;
}
