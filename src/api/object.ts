import type { V1Node, V1Pod } from '@kubernetes/client-node';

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
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  finalizers?: string[];
  ownerReferences?: { kind: string; uid: string; controller?: boolean }[];
}

/** An object as the server holds it. */
export interface Live extends KubeObject {
  metadata: LiveMetadata;
}

/** client-node's types, but with times as the strings that they are in JSON. */
export type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

export type LiveNode = Omit<Wire<V1Node>, 'metadata'> & { metadata: LiveMetadata };
export type LivePod = Omit<Wire<V1Pod>, 'metadata'> & { metadata: LiveMetadata };

/** What tells an object from the others of its kind. */
export function keyOf({ name, namespace }: Pick<Metadata, 'name' | 'namespace'>): string {
  return namespace ? `${namespace}/${name}` : name;
}
