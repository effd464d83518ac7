import { ClusterError, expected } from '../errors.js';
import { Connection } from '../kube/http/connection.js';
import type { KubeletHandle } from '../kubelet/ensure.js';
import type { Progress } from '../write/engine/writer.js';
import { type FleetGroups, prepareCleanUp, removalCommandOf } from '../write/temporary-fleets.js';
import { Controllers } from './controllers/controllers.js';
import {
  deleteCustomResources,
  groupsOfFleets,
  type Installation,
  turnConversionsOff,
  untilFinalized,
} from './controllers/installation.js';
import { ExistingFleets } from './existing-fleets.js';
import type { Plan } from './plan.js';
import type { ScenarioRunOptions } from './play.js';

export interface TeardownOptions extends Pick<
  ScenarioRunOptions,
  'keep' | 'concurrency' | 'rate' | 'removalOf' | 'onNotice' | 'onWarning'
> {
  onProgress: (progress: Progress) => void;
}

/**
 * Returns the function that ends a play, whatever has happened: it ends the controllers and, unless the play keeps its
 * fleets, deletes those and puts back what it changed of others. It gives a sentence for whatever could not be removed.
 */
export async function prepareTeardown(
  connection: Connection,
  controllers: Controllers,
  { made }: Plan,
  existing: ExistingFleets,
  { objects, webhooks }: Installation,
  options: TeardownOptions,
): Promise<(kubelet: KubeletHandle) => Promise<string[]>> {
  const { keep, concurrency, rate, onNotice, onWarning, onProgress } = options;
  const writing = { concurrency, rate, onNotice, onWarning, onProgress };
  const prepare = async (fleets: FleetGroups): Promise<() => Promise<void>> =>
    fleets.size > 0
      ? prepareCleanUp(connection, fleets, { ...writing, otherNodes: controllers.nodes.makers })
      : () => Promise.resolve();
  const removeWebhooks = await prepare(groupsOfFleets(webhooks));
  const removeFleets = await prepare(made);
  const uninstall = await prepare(groupsOfFleets(objects));

  // An autoscaler may go on making nodes for as long as it has pods, or until it is stopped.
  let knownNodes = 0;
  const removeWithNodes = async (): Promise<void> => {
    await controllers.adoptNodes();
    knownNodes = controllers.nodes.makers.size;
    await removeFleets();
  };
  const removeLateNodes = async (): Promise<void> => {
    await controllers.adoptNodes();
    if (controllers.nodes.makers.size > knownNodes) await removeWithNodes();
  };

  return async (kubelet) => {
    const [troubles, earlierFailure] = [[] as string[], controllers.failure];
    const attempt = async (fleets: Iterable<string>, work: () => Promise<void>): Promise<void> => {
      try {
        await work();
      } catch (error) {
        const removal = [...fleets].map((fleet) => removalCommandOf(fleet, options)).join(' && ');
        troubles.push(
          `the clean-up failed: ${expected(error, ClusterError).message}. Remove what is left: ${removal}`,
        );
      }
    };
    const putBack = async (what: string, work: () => Promise<void>): Promise<void> => {
      if (!existing.isChanged) return;
      await work().catch((error: unknown) => {
        troubles.push(
          `the ${what} of an existing fleet could not all be put back: ${expected(error, ClusterError).message}`,
        );
      });
    };
    try {
      // Webhooks go even if the rest is kept, since with no program behind them they would refuse every write.
      await attempt([webhooks.name], removeWebhooks);
      if (!keep) {
        onNotice?.('Deleting the objects that this play created.');
        await controllers.restartExited();
        // The play's pods can end only on a node that works, and those that are put back need their room.
        await putBack('nodes', () => existing.restoreNodes({ concurrency, rate }));
        await attempt(made.keys(), () => removeWithNodes().finally(kubelet.release));
        await putBack('pods', () => existing.restorePods({ concurrency, rate }));
        await attempt([objects.name], () => deleteCustomResources(connection, objects, writing));
        await attempt(made.keys(), removeLateNodes);
        if (troubles.length === 0) await attempt([objects.name], () => untilFinalized(connection, objects));
      }
    } finally {
      await controllers.close();
    }
    if (!keep) await attempt(made.keys(), removeLateNodes);
    if (controllers.failure !== earlierFailure) {
      controllers.showLastLines();
      troubles.unshift(`in the clean-up, ${String(controllers.failure)}`);
    }
    await attempt([objects.name], async () => {
      await turnConversionsOff(connection, objects);
      if (!keep) await uninstall();
    });
    return troubles;
  };
}
