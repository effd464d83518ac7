import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { fieldsOf, itemsOf, filterEntries, mapValues, omit } from '../../maps.js';
import { nearest } from '../../message.js';
import { type StageDocument, resourceRefOf } from '../../stages/compile/schema.js';
import type { SourceDocument } from '../../yaml/document.js';
import { validate } from '../../yaml/schema.js';
import {
  type ComponentPatch,
  componentPatchSchema,
  type KwokctlOptions,
  kwokctlSchema,
  type KwokOptions,
  kwokSchema,
} from './schema.js';

export const KWOK_API_VERSION = 'config.kwok.x-k8s.io/v1alpha1';

interface Reading<T> {
  options: T;
  /** What the document says that has no meaning here. */
  ignored: string[];
}

export function readKwok(document: SourceDocument): Reading<KwokOptions> {
  const { options, ignored } = readOptions(kwokSchema, document, []);
  return { options, ignored: [...ignored, ...ignoredCrds(options)] };
}

function ignoredCrds({ enableCRDs = [] }: KwokOptions): string[] {
  return enableCRDs.filter((kind) => kind !== 'Stage').map((kind) => `enableCRDs: ${kind}`);
}

/** The components that `componentsPatches` can name. kwok's controller is not among them: its flags are not ours. */
const PATCHABLE = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'prometheus'];

/** The fields of kwok's default file that are ignored. The user did not give us that file, so it must not choose the runtime. */
const WHERE_IT_RUNS: LeftOut = (key, value) =>
  (key === 'runtime' && value !== 'binary') || (key === 'securePort' && String(value) === 'false');

type LeftOut = (key: string, value: unknown) => boolean;

/** `isKwoksOwn` marks a default file, which the user wrote for kwok and not for us. */
export function readKwokctl(
  document: SourceDocument,
  isKwoksOwn: boolean,
): Reading<KwokctlOptions> & { patches: ComponentPatch[]; kwok: KwokOptions } {
  const schema = kwokctlSchema.extend({ enableCRDs: kwokSchema.shape.enableCRDs });
  const leftOut = isKwoksOwn ? WHERE_IT_RUNS : undefined;
  const { options, ignored } = readOptions(schema, document, ['componentsPatches'], leftOut);
  const { enableCRDs, ...rest } = options;
  const kwok = enableCRDs ? { enableCRDs } : {};
  ignored.push(...ignoredCrds(kwok));

  const patchesSchema = z.object({ componentsPatches: z.array(componentPatchSchema).default([]) });
  const patches = validate(patchesSchema, document).componentsPatches;
  for (const { name, ...patch } of itemsOf(fieldsOf(document.data).componentsPatches)) {
    const prefix = `componentsPatches[${String(name)}]`;
    if (!PATCHABLE.includes(String(name))) ignored.push(prefix);
    else
      ignored.push(
        ...Object.keys(omit(patch, ['extraArgs', 'extraEnvs', 'extraVolumes'])).map(
          (key) => `${prefix}.${key}`,
        ),
      );
  }

  const absolute = mapValues(rest, (value, key) =>
    /^workdir$|Binary(Tar)?$|AuditPolicy$|SchedulerConfig$/.test(key)
      ? resolvePath(document, String(value))
      : value,
  );
  return {
    options: absolute,
    ignored,
    kwok,
    patches: patches
      .filter(({ name }) => PATCHABLE.includes(name))
      .map((patch) => withWholePaths(patch, document)),
  };
}

function withWholePaths(patch: ComponentPatch, document: SourceDocument): ComponentPatch {
  const extraVolumes = patch.extraVolumes?.map((mount) => ({
    ...mount,
    hostPath: resolvePath(document, mount.hostPath),
  }));
  return extraVolumes ? { ...patch, extraVolumes } : patch;
}

/** Whether something that was ignored is a setting of kwok's own controller. */
export function isOfKwoksController(name: string): boolean {
  return /^(kwok(Version|Controller(Binary|Image)|(Binary|Image)Prefix)|componentsPatches\[kwok-controller\])/.test(
    name,
  );
}

/** The first form of kwok's configuration keeps its options under `spec`, today's under `options`. */
function sectionsOf(document: SourceDocument): string[] {
  return ['spec', 'options'].filter((section) => section in fieldsOf(document.data));
}

function readOptions<T extends z.ZodObject>(
  schema: T,
  document: SourceDocument,
  others: string[],
  isLeftOut: LeftOut = () => false,
): Reading<z.output<T>> {
  const data = fieldsOf(document.data);
  const known = Object.keys(schema.shape);
  const options = {} as z.output<T>;
  const ignored = Object.keys(omit(data, ['apiVersion', 'kind', 'metadata', 'spec', 'options', ...others]));
  for (const section of sectionsOf(document)) {
    // kwok writes "" and 0 for what is not set.
    const fields = validate(z.record(z.string(), z.unknown()), document, [section]);
    const given = filterEntries(fields, (_, value) => value !== '' && value !== 0 && value !== '0');
    const set = filterEntries(given, (key, value) => !isLeftOut(key, value));
    for (const key of Object.keys(omit(given, Object.keys(set))))
      ignored.push(`${key}: ${String(given[key])}`);
    Object.assign(options, validate(schema, { ...document, data: { [section]: set } }, [section]));
    for (const key of Object.keys(omit(set, known))) {
      const meant = nearest(key, known, 2);
      ignored.push(meant ? `${key} (did you mean ${meant}?)` : key);
    }
  }
  return { options, ignored };
}

function resolvePath(document: SourceDocument, path: string): string {
  return /^https?:\/\//.test(path) ? path : resolve(document.folder, path.replace(/^~(?=\/|$)/, homedir()));
}

/** The earlier Stages and this one, which takes the place of any with its name and for its kind. */
export async function withStage(earlier: StageDocument[], source: SourceDocument): Promise<StageDocument[]> {
  const { document } = await (await import('../../stages/compile/stage.js')).compileStage(source);
  const isReplaced = ({ metadata, spec }: StageDocument): boolean =>
    metadata.name === document.metadata.name &&
    isDeepStrictEqual(resourceRefOf(spec), resourceRefOf(document.spec));
  return [...earlier.filter((stage) => !isReplaced(stage)), document];
}

/** `kubectl get stages -o yaml` prints a list. */
export function unwrapStageList(document: SourceDocument): SourceDocument[] {
  const { kind, items } = fieldsOf(document.data);
  const stages = kind === 'List' || kind === 'StageList' ? itemsOf(items) : [];
  if (stages.length === 0 || stages.some((item) => item.kind !== 'Stage')) return [document];
  return stages.map((data, index) => ({
    ...document,
    data,
    place: (path, part) => document.place(['items', index, ...path], part),
  }));
}
