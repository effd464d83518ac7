import { LEASES, LEASE_NAMESPACE } from '../api/resource.js';
import { pause } from '../clock.js';
import { backlogNote, BACKLOG_NOTE_MS } from '../fleet/node/backlog.js';
import { unless } from '../kube/http/api-error.js';
import { patch } from '../kube/operations.js';
import { plural } from '../message.js';
import type { NodeContext } from './context.js';
import { WorkQueue } from './work-queue.js';

const CHECK_MS = 1000;

/** Says in the log, and on a lease, when the kubelet is behind with its work. `leasedNode` gives a node that has a lease. */
export async function reportBacklogs(
  context: NodeContext,
  leasedNode: () => string | undefined,
): Promise<void> {
  const { client, clock, queues, activity } = context;
  let noted: { name: string; at: number } | undefined;

  async function note(name: string, cause: string | undefined): Promise<void> {
    const change = { type: 'merge', body: { metadata: backlogNote(cause, clock.now()) } } as const;
    const isWritten = await unless(
      [404],
      patch(client, LEASES, { name, namespace: LEASE_NAMESPACE }, change),
    );
    noted = isWritten && cause ? { name, at: clock.monotonic() } : undefined;
  }

  while (!client.signal.aborted) {
    const cause = describeWorst(queues);
    if (cause) activity.warn('backlog', () => `run ${cause}`);
    const name = noted?.name ?? leasedNode();
    const isDue = cause ? clock.monotonic() - (noted?.at ?? -Infinity) >= BACKLOG_NOTE_MS : noted;
    if (name && isDue)
      await note(name, cause).catch((error: unknown) => activity.fail('noting a backlog', error));
    await pause(CHECK_MS, client.signal, clock);
  }
}

function describeWorst(queues: Iterable<WorkQueue>): string | undefined {
  const [worst] = [...queues].sort((a, b) => b.overdueMs - a.overdueMs);
  if (!worst?.overdueMs) return undefined;
  const seconds = Math.floor(worst.overdueMs / 1000);
  return `is ${seconds} s behind, with ${plural(worst.size, 'object')} in its queue for ${worst.what}`;
}
