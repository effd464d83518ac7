import { describeMissingAddon, findMissingAddons } from '../cluster/missing-addons.js';
import { settingsInEffect } from '../cluster/settings.js';
import { arePodsStaged } from '../cluster/staged-pods.js';
import { clusterCommand, localClusterAt } from '../cluster/state.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import type { Connection } from '../kube/http/connection.js';
import type { Warn } from '../message.js';

/** Gives the function that says, once each, what a wait may be held up by. `isHeldUp` is whether it is known to be. */
export function hinter(
  connection: Connection,
  { groups }: BuiltFleet,
  onWarning: Warn | undefined,
): (isHeldUp: boolean) => Promise<void> {
  const said = new Set<string>();
  const say = (topic: string, hint: string): void => {
    if (!said.has(topic)) onWarning?.(hint);
    said.add(topic);
  };
  return async (isHeldUp) => {
    if (!onWarning) return;
    for (const want of await findMissingAddons({ connection })) say(want.with, describeMissingAddon(want));
    const cluster =
      isHeldUp && groups.some(({ kind }) => kind !== 'Node') && localClusterAt(connection.target);
    // A hint is not worth a failure.
    if (cluster && (await arePodsStaged({ connection }, settingsInEffect(cluster)).catch(() => false)))
      say(
        'stages',
        `Stages decide the life of pods here. If one fails or none matches, "${clusterCommand('logs run', cluster.name)}" says so`,
      );
  };
}
