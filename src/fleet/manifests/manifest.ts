import { annotationKey, dnsLabel, labelKey, labelValue, objectName } from '../../api/names.js';
import type { Metadata, TextMap } from '../../api/object.js';
import { at, InputError } from '../../errors.js';
import { type Fields, fieldsOf, isFields, omit } from '../../maps.js';
import { unwrapLists } from '../../yaml/manifests.js';
import { HASH_ANNOTATION, OWNED_ANNOTATION } from '../labels.js';
import type { Draft } from '../ownership.js';
import { withoutAllocations } from './saved-objects.js';

/** What a manifest that was saved from a cluster holds, and a new object must not. */
const SERVER_FIELDS = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
  'generateName',
];
/** Fields that tie a saved object to its controllers, which would take the copies for their own. */
const TIES = ['ownerReferences', 'finalizers'];
const SERVER_ANNOTATIONS = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  HASH_ANNOTATION,
  OWNED_ANNOTATION,
];

/** Turns what a template gave into the start of a new object. */
export function toDraft(rendered: Fields, defaultName: string): Draft {
  const manifest = unwrapList(rendered);
  const { apiVersion, kind } = manifest;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string')
    throw new InputError('expected a Kubernetes object, with apiVersion and kind');
  if (!/^([a-z0-9][-a-z0-9.]*\/)?[a-z][-a-z0-9]*$/.test(apiVersion))
    throw new InputError(`"${apiVersion}" is not an apiVersion such as v1 or apps/v1`);
  const given = fieldsOf(manifest.metadata);
  const isSaved = given.uid !== undefined;
  const hasServerFields = SERVER_FIELDS.some((field) => field in given);
  const metadata = {
    name: defaultName,
    ...(hasServerFields ? omit(given, isSaved ? [...SERVER_FIELDS, ...TIES] : SERVER_FIELDS) : given),
    labels: { ...textMap(given.labels, 'labels') },
    annotations: given.annotations ? omit(textMap(given.annotations, 'annotations'), SERVER_ANNOTATIONS) : {},
  };
  return withoutAllocations({ ...manifest, apiVersion, kind, metadata }, isSaved);
}

/** Refuses what the API server would refuse in every kind. */
export function checkMetadata({ name, namespace, labels = {}, annotations = {} }: Metadata): void {
  at('metadata.name', () => objectName(asText(name)));
  if (namespace !== undefined) at('metadata.namespace', () => dnsLabel(asText(namespace)));
  for (const [key, value] of Object.entries(labels))
    at(`label ${key}`, () => labelKey(key) && labelValue(asText(value)));
  for (const [key, value] of Object.entries(annotations))
    at(`annotation ${key}`, () => annotationKey(key) && asText(value));
}

/** `kubectl get nodes -o yaml` wraps even a single object in a List. */
function unwrapList(manifest: Fields): Fields {
  if (manifest.items === undefined) return manifest;
  const [only, ...others] = unwrapLists(manifest);
  if (only && others.length === 0) return only;
  throw new InputError(
    'a template holds one object, but this List does not. For many nodes, see "fake-nodes clone --from"',
  );
}

function textMap(value: unknown, name: string): TextMap {
  if (value === undefined || value === null || value === '') return {};
  if (!isFields(value)) throw new InputError(`metadata.${name} must be a map`);
  return value as TextMap;
}

function asText(value: unknown): string {
  if (typeof value === 'string') return value;
  throw new InputError(`expected text, but got ${JSON.stringify(value)}. Put it in quotes`);
}
