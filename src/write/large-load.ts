import { NODES, PODS } from '../api/resource.js';
import { type AdaptOptions, adaptToGrowth, pauseControllersFor } from '../cluster/adapt.js';
import { LARGE_CLUSTER_NODES } from '../cluster/size.js';
import { Writer } from './engine/writer.js';
import type { Preparation, PreparedBatch } from './prepare.js';

export interface LargeLoadOptions extends AdaptOptions {
  /** Whether a local cluster's controllers may be paused while many nodes are written. A measurement needs them at work. */
  mayPause?: boolean;
  dryRun?: boolean;
}

/**
 * Gives the batches one by one, with a local cluster made ready for them. It is adapted to the new nodes, and its controllers
 * are paused from the first node until a kind comes that may need them, or the writing ends.
 */
export async function* withClusterAdapted(
  writer: Writer,
  { batches, nodes }: Preparation,
  options: LargeLoadOptions,
): AsyncGenerator<PreparedBatch> {
  const { client, tally } = writer;
  const adding = options.dryRun ? 0 : countMissingNodes(batches, nodes);
  const first = batches.find(({ resource }) => resource === NODES);
  let resume: (() => Promise<void>) | undefined;
  const endPause = async (): Promise<void> => {
    await tally.offClock(() => resume?.());
    resume = undefined;
  };

  try {
    for (const batch of batches) {
      if (writer.stopped) return;
      if (batch === first && !options.dryRun && (adding > 0 || nodes.size > LARGE_CLUSTER_NODES)) {
        await tally.offClock(async () => {
          if (options.mayPause) resume = await pauseControllersFor(client, { adding }, options);
          await adaptToGrowth(client, adding, options);
        });
      }
      if (batch.resource !== NODES && batch.resource !== PODS) await endPause();
      yield batch;
    }
  } finally {
    await endPause();
  }
}

/** Other shards' nodes count too, since they go into the same cluster. */
function countMissingNodes(batches: PreparedBatch[], existing: Preparation['nodes']): number {
  let missing = 0;
  for (const { resource, groups } of batches)
    for (const group of resource === NODES ? groups : [])
      for (let index = 0; index < group.count; index++) if (!existing.has(group.nameAt(index))) missing++;
  return missing;
}
