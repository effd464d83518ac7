import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { InputError, Problems } from '../errors.js';
import { fieldsOf, isFields, entryOf } from '../maps.js';
import { message, type Message, option, didYouMean, nearest, quote } from '../message.js';
import { readDocuments, type SourceDocument } from '../yaml/document.js';
import { displayName } from '../yaml/read.js';
import { validate } from '../yaml/schema.js';
import { configFilesAt, unwrapConfigMap, objectsBesideKwok, CONFIG_KINDS } from './config-files.js';
import { fleetSchema } from './fleet/schema.js';
import { toDocument, emptyFleet, type FleetSpec, mergeFleet } from './fleet/spec.js';
import type { KubeletSettings } from './kubelet-settings.js';
import { isOfKwoksController, readKwok, readKwokctl, unwrapStageList, withStage } from './kwok/kwok.js';
import type { ComponentPatch, KwokctlOptions } from './kwok/schema.js';
import { lifecycleSchema } from './lifecycle-schema.js';
import { type Scenario, scenarioSchema } from './scenario-schema.js';
import { SCHEDULER_KIND, type SchedulerConfig, schedulerConfigIn } from './scheduler.js';

/** All documents of all files, merged. */
export interface Config extends KubeletSettings {
  fleet?: FleetSpec;
  scenario?: Scenario;
  scheduler?: SchedulerConfig;
  kwokctl: KwokctlOptions;
  componentsPatches: ComponentPatch[];
  warnings: string[];
}

export interface LoadOptions {
  /** Read kwok's files in `~/.kwok` first. */
  kwokDefaults?: boolean;
  /** Documents that a program built. They come after the files. */
  inline?: SourceDocument[];
}

/** Reads the files in order; the later wins. */
export async function loadConfig(
  files: string[],
  { kwokDefaults, inline = [] }: LoadOptions = {},
): Promise<Config> {
  const config = emptyConfig();
  const problems = new Problems();
  const defaults = kwokDefaults ? defaultKwokFiles() : [];
  const ignoredByFile: string[] = [];
  const replaced = new Set<string>();
  const found = await Promise.all(files.map(configFilesAt));
  /** The files of a folder are in no order that anyone chose, so they are held to the rules of one file. */
  const byPath = new Map<number, SourceDocument[]>();

  const sources = [...defaults.map((file) => ({ configs: [file] })), ...found];
  for (const [index, file] of sources.flatMap(({ configs }, source) =>
    configs.map((each) => [source, each] as const),
  )) {
    const isKwoksOwn = index < defaults.length;
    const documents = await problems.attempt(async () =>
      (await readDocuments(file)).flatMap(unwrapConfigMap).flatMap(unwrapStageList),
    );
    if (documents?.length === 0 && !isKwoksOwn)
      problems.add(`${displayName(file)}: the file holds no document`);
    const together = entryOf(byPath, index, () => []);
    together.push(...(documents ?? []));
    await problems.attempt(() => checkOneFleet(together));
    for (const kind of ['Scenario', SCHEDULER_KIND])
      await problems.attempt(() => checkOnlyOne(kind, together));
    const ignored = new Set<string>();
    const objects = new Set(objectsBesideKwok(documents ?? []));
    for (const { data } of objects) ignored.add(`${String(fieldsOf(data).kind)} documents`);
    for (const document of documents?.filter((each) => !objects.has(each)) ?? []) {
      for (const name of (await problems.attempt(() => mergeDocument(config, document, isKwoksOwn))) ?? [])
        (isOfKwoksController(name) ? replaced : ignored).add(name);
    }
    if (ignored.size > 0) ignoredByFile.push(`${displayName(file)}: ${[...ignored].join(', ')}`);
  }
  for (const document of inline) await problems.attempt(() => mergeDocument(config, document, false));
  problems.throwIfAny();
  const unread = found.flatMap(({ others }) => others).filter((file) => !isNamedBy(config, file));
  if (unread.length > 0)
    config.warnings.push(
      `these files hold no config, and no config names them, so they are not used: ${unread.join(', ')}`,
    );
  if (config.stages && config.fleet) config.seed = config.fleet.seed;
  if (ignoredByFile.length > 0) {
    config.warnings.push(
      `these settings of kwok's do not apply here, and are ignored. ${ignoredByFile.join('; ')}`,
    );
  }
  if (replaced.size > 0)
    config.warnings.push(
      `"fake-nodes run" takes the place of kwok's controller, so these are not used: ${[...replaced].join(', ')}`,
    );
  return config;
}

export function emptyConfig(): Config {
  return { kwok: {}, kwokctl: {}, componentsPatches: [], warnings: [] };
}

function defaultKwokFiles(): string[] {
  return ['kwok.yaml', 'kwok.yml', 'kwokctl.yml']
    .map((name) => join(homedir(), '.kwok', name))
    .filter(existsSync);
}

/** Whether a path in the fleet or in the scenario leads to this file. */
function isNamedBy({ fleet, scenario }: Config, file: string): boolean {
  const texts = JSON.stringify([fleet && toDocument(fleet), scenario?.spec]);
  return ['"', '/'].some((before) => texts.includes(`${before}${basename(file)}"`));
}

/** Merges one document into the config, and returns what in it does not apply. */
async function mergeDocument(
  config: Config,
  document: SourceDocument,
  isKwoksOwn: boolean,
): Promise<string[]> {
  const { kind, apiVersion } = fieldsOf(document.data);
  switch (kind) {
    case 'Fleet':
      config.fleet = await mergeFleet(
        config.fleet ?? emptyFleet(),
        validate(fleetSchema, document),
        document,
      );
      return [];
    case 'Scenario':
      config.scenario = { ...validate(scenarioSchema, document), source: document };
      return [];
    case 'PodLifecycle': {
      const { seed = config.lifecycle?.seed, rules } = validate(lifecycleSchema, document).spec;
      config.lifecycle = { seed, rules: [...rules, ...(config.lifecycle?.rules ?? [])] };
      return [];
    }
    case 'Stage':
      try {
        config.stages = await withStage(config.stages ?? [], document);
        return [];
      } catch (error) {
        // The user did not give us this file, so a mistake in it must not stop a command.
        if (isKwoksOwn && error instanceof InputError) return [`a Stage (${error.message})`];
        throw error;
      }
    case SCHEDULER_KIND:
      config.scheduler = schedulerConfigIn(document);
      return [];
    case 'KwokConfiguration': {
      const { options, ignored } = readKwok(document);
      Object.assign(config.kwok, options);
      return ignored;
    }
    case 'KwokctlConfiguration': {
      const { options, ignored, patches, kwok } = readKwokctl(document, isKwoksOwn);
      Object.assign(config.kwok, kwok);
      Object.assign(config.kwokctl, options);
      config.componentsPatches.push(...patches);
      return ignored;
    }
    default: {
      const isMisspelt = nearest(String(kind), CONFIG_KINDS, 1) !== undefined;
      const isKwoks = isKwoksOwn || (String(apiVersion).includes('kwok.x-k8s.io/') && !isMisspelt);
      if (isKwoks) return [`${String(kind)} documents`];
      throw new InputError(
        message`${document.place(kind === undefined ? [] : ['kind'])}: ${explainKind(document.data)}`,
      );
    }
  }
}

function explainKind(data: unknown): Message {
  const kind = fieldsOf(data).kind;
  if (!isFields(data) || typeof kind !== 'string')
    return `expected a document with a kind: ${CONFIG_KINDS.join(', ')}. "fake-nodes config init" prints one to start from`;
  if (kind === 'Node')
    return message`this is a Node, not a config. To make copies of it, give it to ${option('template')}, with ${option('count')}`;
  if (kind === 'List' || kind === 'NodeList')
    return 'this is a list, not a config. "fake-nodes clone --from" turns nodes into one';
  if (kind === 'ConfigMap')
    return message`this ConfigMap holds none of ${CONFIG_KINDS.join(', ')}. If it holds kubelet settings, give it to ${option('kubeletConfiguration')}`;
  if (kind === 'KubeletConfiguration')
    return message`this is not a config of fake-nodes. Give it to ${option('kubeletConfiguration')}`;
  return `unknown kind ${quote(kind)}.${didYouMean(kind, CONFIG_KINDS) || ` A config holds ${CONFIG_KINDS.join(', ')}`}`;
}

// Refuses two fleet names in one file. Documents merge into one fleet, so the first name would be lost in silence.
function checkOneFleet(documents: SourceDocument[]): void {
  const nameIn = ({ data }: SourceDocument): unknown => fieldsOf(fieldsOf(data).metadata).name;
  const [first, ...others] = documents.filter(
    (document) => fieldsOf(document.data).kind === 'Fleet' && nameIn(document),
  );
  const rival = first && others.find((document) => nameIn(document) !== nameIn(first));
  if (rival)
    throw new InputError(
      `${rival.place(['metadata', 'name'])}: a file or folder describes one fleet. Move this one to a file of its own, and name that with -f`,
    );
}

// Refuses a second document of a kind that does not merge, since it would replace the first in silence.
function checkOnlyOne(kind: string, documents: SourceDocument[]): void {
  const [, second] = documents.filter(({ data }) => fieldsOf(data).kind === kind);
  if (second)
    throw new InputError(
      `${second.place(['kind'])}: a file or folder holds one ${kind}. Move this one to a file of its own, and name that with -f`,
    );
}
