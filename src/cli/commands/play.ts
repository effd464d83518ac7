import { basename } from 'node:path';
import { dnsLabel } from '../../api/names.js';
import type { Config } from '../../config/load.js';
import { InputError } from '../../errors.js';
import { connectTo } from '../../kube/connection.js';
import { type Plan, type PlayOptions, playScenario, playTrials } from '../../scenario/scenario.js';
import { duration, nonEmpty, repeatNumber } from '../../yaml/scalars.js';
import { commandLine } from '../advice.js';
import { defineCommand, EXIT, many, one, type Values } from '../command.js';
import { connectionOptions, connector, makesLocal } from '../connect.js';
import { kubeletFlags, paceFlags, toggle, yesFlag } from '../flags.js';
import { fleetFlags, readConfig } from '../fleet-flags.js';
import { withKubeletFlags, withLocalFlags } from '../local-flags.js';
import { recordingFlags, reportRecordings, whileRecording } from '../recording-output.js';
import { planFrom } from '../scenario-flags.js';
import { Terminal } from '../terminal.js';

const flags = {
  ...fleetFlags,
  'scheduler-config': many(
    nonEmpty,
    'A KubeSchedulerConfiguration for the local scheduler; repeat it to compare several',
  ),
  ...kubeletFlags,
  runs: one(repeatNumber, 'Play so many times with each, each time on a new local cluster', {
    alias: 'repeat',
  }),
  keep: toggle('Leave what the play made in the cluster'),
  timeout: one(duration, 'How long the fleet may take to be ready, before the steps (default: 5m)'),
  ...paceFlags,
  yes: {
    ...yesFlag.yes,
    describe:
      'Add fake nodes beside real ones without asking, and let Stages act on objects that are not ours',
  },
  ...recordingFlags,
  namespace: one(dnsLabel, 'Namespace for objects that name none; only its pods are counted', { alias: 'n' }),
};

type PlayValues = Values<typeof flags>;

export default defineCommand({
  flags,
  examples: [
    ['play --local -f spot-reclaim.yaml --html report.html', 'Play a scenario, and draw what happened'],
    [
      'play -f packing.yaml --scheduler-config a.yaml --scheduler-config b.yaml --runs 3',
      'Compare two scheduler configs',
    ],
  ],
  async run(values, terminal) {
    const isTrial = values['scheduler-config'].length > 1 || values.runs !== undefined;
    const rival = (['kubeconfig', 'context', 'cluster', 'keep'] as const).find((flag) => values[flag]);
    if (isTrial && rival)
      throw new InputError(
        `each of several runs has a new local cluster, which is then deleted. Leave --${rival} out`,
      );
    const config = withKubeletFlags(
      await readConfig(values.config, terminal, isTrial || makesLocal(values)),
      values,
    );
    const plan = await planFrom(values, config, terminal, values.by.flat());
    return (isTrial ? playSeveral : playOnce)(plan, config, values, terminal);
  },
});

async function playOnce(plan: Plan, config: Config, values: PlayValues, terminal: Terminal): Promise<number> {
  const [file] = values['scheduler-config'];
  const settings = await withLocalFlags(config, { ...values, 'scheduler-config': file });
  const removalOf = (fleet: string): string =>
    commandLine(values, 'delete', '--name', fleet, '--prerequisites');
  const removal = [...plan.made.keys()].map(removalOf).join(' && ');
  terminal.partingWords = `Some of the fleet may be in the cluster. To remove it: ${removal}`;
  // The play itself gives the cluster the rest, and takes that back.
  const lasting = {
    ...config,
    lifecycle: undefined,
    stages: undefined,
    seed: undefined,
    scheduler: undefined,
  };
  const recording = await whileRecording(values, terminal, (options) =>
    playScenario(connector(values, terminal, lasting), plan, {
      ...options,
      ...playOptions(values, terminal),
      settings,
      removalOf,
      keep: values.keep,
    }),
  );
  const code = await reportRecordings(
    file === undefined ? recording : { ...recording, label: basename(file) },
    values,
    terminal,
  );
  if (values.keep) terminal.say(`What the play made is still there. To remove it: ${removal}`);
  return code;
}

async function playSeveral(
  plan: Plan,
  settings: Config,
  values: PlayValues,
  terminal: Terminal,
): Promise<number> {
  const { recordings, stopped } = await whileRecording(values, terminal, (options) =>
    playTrials(plan, {
      ...{ ...options, ...playOptions(values, terminal), settings },
      schedulerConfigs: values['scheduler-config'],
      runs: values.runs,
      connectTo: (kubeconfig) => connectTo({ ...connectionOptions(values, terminal), kubeconfig }),
    }),
  );
  const code = recordings.length > 0 ? await reportRecordings(recordings, values, terminal) : EXIT.failed;
  if (stopped === undefined) return code;
  if (terminal.wasInterrupted) return EXIT.interrupted;
  terminal.error(`not all runs were made: ${stopped}`);
  return EXIT.failed;
}

function playOptions(
  { concurrency, rate, timeout, yes }: PlayValues,
  terminal: Terminal,
): Omit<PlayOptions, 'settings'> {
  return {
    ...{ concurrency, rate, timeoutMs: timeout },
    allowRealCluster: yes,
    confirm: (question) => yes ?? terminal.confirm(question),
    onNotice: (line) => terminal.say(line),
  };
}
