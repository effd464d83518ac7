import type { V1Node, V1PersistentVolumeClaim, V1Pod, V1Service } from '@kubernetes/client-node';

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

/** The key of an object in a cache: `namespace/name`, or its name if it has no namespace. */
export function keyOf({ name, namespace }: Pick<Metadata, 'name' | 'namespace'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The owner that manages an object, if it has one. */
export function controllerOf({ ownerReferences }: LiveMetadata): OwnerReference | undefined {
  return ownerReferences?.find(({ controller }) => controller);
}

/** Identifies a kind, including its API group and version. */
export function typeId({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  return `${apiVersion} ${kind}`;
}

/** Whether an object is of this kind of the core API group. */
export function isCore({ apiVersion, kind }: KubeObject, wanted: string): boolean {
  return apiVersion === 'v1' && kind === wanted;
}

// The library's exported types must not use those below: client-node's declarations need more packages to compile.

/** client-node's types, but with times as the strings that they are in JSON. */
export type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

export type LiveOf<T> = Omit<Wire<T>, 'metadata'> & { metadata: LiveMetadata };

export type LiveNode = LiveOf<V1Node>;
export type LivePod = LiveOf<V1Pod>;
export type LiveClaim = LiveOf<V1PersistentVolumeClaim>;
export type LiveService = LiveOf<V1Service>;
