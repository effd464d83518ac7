import { basename } from 'node:path';
import { dnsLabel } from '../../api/names.js';
import type { Config } from '../../config/load.js';
import { readSchedulerConfig } from '../../config/scheduler.js';
import { PLAY_SIDE_EFFECTS } from '../../config/side-effects.js';
import { ClusterError, INTERRUPTED } from '../../errors.js';
import { connectTo } from '../../kube/http/connection.js';
import { warningOnce } from '../../message.js';
import { reportOn } from '../../results/results.js';
import {
  type ComparedValues,
  type Plan,
  planVariants,
  playRepeatedly,
  playScenario,
  type ScenarioRunOptions,
} from '../../scenario/scenario.js';
import { commaList, duration, keyAndValue, nonEmpty, repeatNumber } from '../../yaml/scalars.js';
import { defineCommand, many, one, refuseFlags, type Values } from '../command.js';
import { connectionOptions, connector, consentFrom, makesLocal } from '../connect.js';
import { fleetFlags } from '../flags/fleet.js';
import { configFrom } from '../flags/kubelet.js';
import { recordingFlags } from '../flags/results.js';
import { planFrom } from '../flags/scenario.js';
import { allowing, kubeletFlags, paceFlags, toggle, yesFlag } from '../flags/shared.js';
import { removalCommand } from '../output/advice.js';
import { deliverReport, whileRecording } from '../output/results.js';
import { Terminal } from '../output/terminal.js';

function comparedValues(text: string): ComparedValues {
  const [path, list] = keyAndValue(text);
  return [path, commaList(nonEmpty)(list)];
}

const flags = {
  ...fleetFlags,
  'scheduler-config': many(
    nonEmpty,
    "File with a KubeSchedulerConfiguration for the local cluster's scheduler. Repeat it to compare several",
  ),
  compare: many(
    comparedValues,
    'With key=a,b, play once with each value as {{values.key}}, and compare the results (repeatable)',
  ),
  ...kubeletFlags,
  runs: one(repeatNumber, 'Play this many times with each setting, each time on a new local cluster', {
    alias: 'repeat',
  }),
  keep: toggle('Do not delete the fleet when the scenario ends'),
  timeout: one(
    duration,
    'How long to wait for the fleet (default: 5m) and for each controller (default: 1m) to be ready',
  ),
  ...paceFlags,
  ...yesFlag,
  ...allowing(PLAY_SIDE_EFFECTS),
  ...recordingFlags,
  namespace: one(dnsLabel, 'Namespace for objects that have none. Only the pods in it are measured', {
    alias: 'n',
  }),
};

type PlayValues = Values<typeof flags>;

export default defineCommand({
  flags,
  common: ['config', 'local', 'set', 'html', 'expect'],
  examples: [
    [
      'play --local -f spot-reclaim.yaml --html report.html',
      'Play a scenario, and write a report with charts',
    ],
    [
      'play -f packing.yaml --scheduler-config a.yaml --scheduler-config b.yaml --runs 3',
      'Compare two scheduler configs',
    ],
    ['play -f autoscaler.yaml --compare idle=10s,5m --runs 3', "Compare two of a controller's settings"],
  ],
  async run(values, terminal, _, typed) {
    const isTrial =
      values['scheduler-config'].length > 1 || values.compare.length > 0 || values.runs !== undefined;
    if (isTrial)
      refuseFlags(
        typed,
        ['kubeconfig', 'context', 'cluster', 'keep', 'yes'],
        'does not apply: each of several runs has a new local cluster, which is then deleted',
      );
    const config = await configFrom(values, terminal, isTrial || makesLocal(values));
    return isTrial
      ? playSeveral(config, values, terminal)
      : playOnce(await planFrom(values, config, terminal), config, values, terminal);
  },
});

async function playOnce(plan: Plan, config: Config, values: PlayValues, terminal: Terminal): Promise<number> {
  const [file] = values['scheduler-config'];
  const settings = { ...config, scheduler: file ? await readSchedulerConfig(file) : config.scheduler };
  const removalOf = (fleet: string): string =>
    removalCommand(values, fleet, plan.made.get(fleet) ?? [], '--prerequisites');
  const removal = [...plan.made.keys(), ...plan.installed].map(removalOf).join(' && ');
  terminal.exitMessage = `Some of the fleet may be in the cluster. To remove it: ${removal}`;
  // The play itself gives the cluster the rest, and takes that back.
  const { kwok, kwokctl, componentsPatches } = config;
  const lasting = { kwok, kwokctl, componentsPatches };
  const recording = await whileRecording(values, terminal, (options) =>
    playScenario(connector(values, terminal, lasting), plan, {
      ...options,
      ...playOptions(values, terminal),
      settings,
      removalOf,
      keep: values.keep,
      label: file && basename(file),
    }),
  );
  const code = await deliverReport(reportOn([{ name: 'play', data: recording }]), values, terminal);
  if (values.keep) terminal.say(`What the play made is still there. To remove it: ${removal}`);
  return code;
}

async function playSeveral(settings: Config, values: PlayValues, terminal: Terminal): Promise<number> {
  const warn = warningOnce(terminal.warn);
  const plans = await planVariants(values.compare, (assignments) =>
    planFrom({ ...values, set: [...values.set, ...assignments] }, settings, { warn }),
  );
  const { recordings, stopped } = await whileRecording(values, terminal, (options) =>
    playRepeatedly(plans, {
      ...{ ...options, ...playOptions(values, terminal), settings },
      schedulerConfigs: values['scheduler-config'],
      runs: values.runs,
      connectTo: (kubeconfig) => connectTo({ ...connectionOptions(values, terminal), kubeconfig }),
    }),
  );
  if (recordings.length === 0) throw new ClusterError(INTERRUPTED);
  return deliverReport({ ...reportOn([{ name: 'play', data: recordings }]), stopped }, values, terminal);
}

function playOptions(values: PlayValues, terminal: Terminal): Omit<ScenarioRunOptions, 'settings'> {
  const { concurrency, rate, timeout: timeoutMs } = values;
  return { concurrency, rate, timeoutMs, ...consentFrom(values, terminal), onNotice: terminal.say };
}
