// No exported type may lead here: client-node's declarations do not compile in a strict project without more packages.
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { LiveMetadata } from './object.js';

/** client-node's types, but with times as the strings that they are in JSON. */
export type Wire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

export type LiveNode = Omit<Wire<V1Node>, 'metadata'> & { metadata: LiveMetadata };
export type LivePod = Omit<Wire<V1Pod>, 'metadata'> & { metadata: LiveMetadata };
