import type { Connection } from '../kube/http/connection.js';
import type { Direct } from './direct/direct.js';

export interface DirectOption {
  /** Write Nodes and Pods straight to the etcd of a local cluster. */
  direct?: boolean;
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

/** Gives `work` the way past the API server, if that was asked for. Only then is its code loaded. */
export async function maybeDirect<T>(
  { target }: Connection,
  { direct, signal, onWarning = () => undefined }: DirectOption,
  work: (direct?: Direct) => Promise<T>,
): Promise<T> {
  if (!direct) return work();
  const { withDirect } = await import('./direct/direct.js');
  return withDirect(target, { signal, explain: onWarning }, work);
}
