import { DEFAULT_CLUSTER, requireState } from '../cluster/state.js';
import { plural } from '../message.js';
import { type FleetWriteOptions, writeFleet } from '../write/write.js';
import { EXIT, type Values } from './command.js';
import { connector, consentFrom, makesLocal, wantsLocal } from './connect.js';
import { fleetFlags, fleetFrom, specFrom } from './flags/fleet.js';
import { configFrom } from './flags/kubelet.js';
import { destinationFlags, outputFlag, paceFlags, toggle, waitFlags } from './flags/shared.js';
import { describeAccess, removalCommand } from './output/advice.js';
import { statusLine, withProgress } from './output/progress.js';
import { describeSummary, reportOutcome, withError, withSummaryOnFailure } from './output/summary.js';
import type { Terminal } from './output/terminal.js';

export const writeFlags = {
  ...fleetFlags,
  ...waitFlags,
  'keep-alive': toggle(
    'Start a background process that keeps the nodes Ready and runs their pods, until the fleet is deleted',
  ),
  ...paceFlags,
  ...outputFlag,
  ...destinationFlags,
};

/** What the commands `create` and `apply` share. */
export async function runWrite(
  values: Values<typeof writeFlags>,
  terminal: Terminal,
  how: Pick<FleetWriteOptions, 'mode' | 'prune' | 'direct'>,
): Promise<number> {
  const { concurrency, rate, shard, wait, 'keep-alive': keepAlive } = values;
  const asJson = terminal.wantsJson;
  const kwokDefaults = wantsLocal(values) ? makesLocal(values) : keepAlive;
  const config = await configFrom(values, terminal, kwokDefaults);
  const fleet = await fleetFrom(await specFrom(values, config), terminal, { shard });

  const removal = removalCommand(values, fleet.name, fleet.groups);
  terminal.exitMessage = `Some of the fleet may be in the cluster. To remove it: ${removal}`;

  const writing = withProgress(terminal, ({ onProgress, stop }) =>
    writeFleet(connector(values, terminal, config), fleet, {
      ...{ ...how, concurrency, rate, keepAlive, wait, onProgress },
      kubelet: config,
      timeoutMs: values.timeout,
      consent: consentFrom(values, terminal),
      onNotice: terminal.say,
      onStatus: statusLine(terminal).show,
      ...terminal.hooks,
      onKeptAlive: ({ pid, logFile }) =>
        terminal.say(`Process ${pid} keeps the fleet alive until it is deleted. Its log: ${logFile}`),
      onWritten(written) {
        stop();
        if (!asJson) terminal.print(describeSummary(written));
      },
    }),
  );
  const summary = await withSummaryOnFailure(writing, fleet.name, terminal);
  if (asJson) terminal.printJson(withError(summary));
  else if (summary.readySeconds !== undefined)
    terminal.print(`Ready after ${summary.readySeconds.toFixed(1)} s.`);
  const code = reportOutcome(summary, terminal);
  const present = summary.created + summary.updated + summary.unchanged;
  if (code !== EXIT.ok && present > 0)
    terminal.say(
      `The cluster holds at least ${plural(present, 'object')} of this fleet. ${summary.skipped > 0 ? 'Run the same command again to continue. ' : ''}To remove it: ${removal}`,
    );
  if (code === EXIT.ok && !asJson && wantsLocal(values))
    terminal.say(describeAccess(requireState(values.cluster ?? DEFAULT_CLUSTER)));
  return code;
}
