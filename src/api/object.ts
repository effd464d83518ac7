export type TextMap = Record<string, string>;

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: TextMap;
  annotations?: TextMap;
}

/** A Kubernetes object of any kind. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface LiveMetadata extends Metadata {
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

export interface OwnerReference {
  apiVersion?: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

/** An object as the server holds it. */
export interface Live extends KubeObject {
  metadata: LiveMetadata;
}

/** What tells an object from the others of its kind. */
export function keyOf({ name, namespace }: Pick<Metadata, 'name' | 'namespace'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Tells apart kinds of one name in different groups or versions. */
export function typeId({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  return `${apiVersion} ${kind}`;
}
