import { localRunAt } from '../cluster/local-kubelet.js';
import type { KubeletSettings } from '../config/kubelet-settings.js';
import { Connection } from '../kube/http/connection.js';
import { runKubelet } from '../kubelet/kubelet.js';
import { isKeptAlive } from '../observe/leases.js';
import type { Tasks } from '../tasks.js';
import type { CheckOptions } from '../write/checks/checks.js';
import type { StepContext } from './step.js';

/** The time that another kubelet gets to answer a new node with a lease. */
const ANSWER_MS = 1500;

/** Gives the function that plays the kubelet of a fleet, within `tasks`, unless something else turns out to. */
export function kubeletsFor(
  connection: Connection,
  config: KubeletSettings,
  { signal, start }: Tasks,
  { keep, allow, onWarning }: CheckOptions & { keep?: boolean },
): StepContext['attend'] {
  if (localRunAt(connection.target)) return () => Promise.resolve();
  const attended = new Set<string>();
  return async (fleet, node) => {
    if (attended.has(fleet)) return;
    attended.add(fleet);
    if (await isKeptAlive(connection, node, ANSWER_MS)) {
      if (config.lifecycle ?? config.stages ?? config.with ?? config.admitAll)
        onWarning?.(
          'something else plays the kubelet here, so the PodLifecycle, Stages, --with and --admit-all hold only if that was given them too',
        );
      return;
    }
    if (keep)
      onWarning?.(
        `nothing will keep the nodes of "${fleet}" alive after this play. "fake-nodes run" does that`,
      );
    await new Promise<void>((started) => {
      const options = {
        config,
        fleet,
        allowRealCluster: allow?.includes('stages'),
        signal,
        onWarning,
        onStarted: () => started(),
      };
      start(
        runKubelet((work) => work(connection), options)
          .then(() => undefined)
          .finally(started),
      );
    });
  };
}
