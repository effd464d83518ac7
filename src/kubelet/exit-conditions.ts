/** How long to wait for the first node, and to bear a server that cannot be watched. */
const TIMEOUT_MS = 10 * 60_000;
/** How long to be without nodes, so that replacing the only one does not end the run. */
const EMPTY_MS = 3000;

export interface IdleState {
  hadNodes: boolean;
  /** Since there last was a node, or since the start. */
  emptyMs: number;
  /** Since all watches were last open. */
  outOfTouchMs: number;
  /** Whether the kubeconfig has stopped naming the cluster, as after `kind delete cluster`. */
  isContextGone?: boolean;
}

/** Why a run that lasts only as long as its nodes should end now. Nothing, if it should go on. */
export function reasonToEnd({
  hadNodes,
  emptyMs,
  outOfTouchMs,
  isContextGone,
}: IdleState): string | undefined {
  if (isContextGone) return 'the cluster does not answer, and is gone from the kubeconfig';
  const minutes = TIMEOUT_MS / 60_000;
  if (outOfTouchMs > TIMEOUT_MS) return `the cluster could not be watched for ${minutes} minutes`;
  if (hadNodes) return emptyMs > EMPTY_MS ? 'the nodes are gone' : undefined;
  return emptyMs > TIMEOUT_MS ? `no node came within ${minutes} minutes` : undefined;
}
