import type { Fields } from '../fields.js';
import type { Connect } from '../kube/connection.js';
import { nodesOfCluster, nodesOfFile } from './node-source.js';
import { findPools } from './pools.js';

export interface CloneOptions {
  /** A file of nodes to read, in place of the cluster. */
  from?: string;
  name?: string;
  controlPlane?: boolean;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

/** The name and the `spec` of a fleet with the shape of a cluster's nodes. It only reads. */
export async function cloneFleet(
  connect: Connect,
  options: CloneOptions,
): Promise<{ name: string; nodes: Fields[] }> {
  const { from, name = 'clone', controlPlane, signal, onWarning = () => undefined } = options;
  const nodes = await (from === undefined
    ? connect((connection) => nodesOfCluster({ connection, signal }))
    : nodesOfFile(from));
  return { name, nodes: findPools(nodes, { controlPlane, onWarning }) };
}
