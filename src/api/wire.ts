// No exported type may lead here: client-node's declarations do not compile in a strict project without more packages.
import type { V1Node, V1PersistentVolumeClaim, V1Pod, V1Service } from '@kubernetes/client-node';
import type { LiveMetadata } from './object.js';

/** client-node's types, but with times as the strings that they are in JSON. */
export type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

export type LiveOf<T> = Omit<Wire<T>, 'metadata'> & { metadata: LiveMetadata };

export type LiveNode = LiveOf<V1Node>;
export type LivePod = LiveOf<V1Pod>;
export type LiveClaim = LiveOf<V1PersistentVolumeClaim>;
export type LiveService = LiveOf<V1Service>;
