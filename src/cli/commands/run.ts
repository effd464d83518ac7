import { setFlagsFromString } from 'node:v8';
import { dnsLabel } from '../../api/names.js';
import { announceReady } from '../../cluster/components/daemon.js';
import { simulatedClusterAt } from '../../cluster/state.js';
import { hasStages } from '../../config/kubelet-settings.js';
import { portNumber } from '../../config/kwok/schema.js';
import type { Connect } from '../../kube/http/connection.js';
import { runKubelet } from '../../kubelet/kubelet.js';
import { plural } from '../../message.js';
import { defineCommand, EXIT, one, refuseFlags } from '../command.js';
import { connector, wantsLocal } from '../connect.js';
import { configFrom, kwokFlags, NO_STAGES, withKwokFlags } from '../flags/kubelet.js';
import {
  allFleetsFlag,
  configFlag,
  connectionFlags,
  kubeletFlags,
  paceFlags,
  shardFlag,
  stageSeedFlag,
  stageYesFlag,
  toggle,
} from '../flags/shared.js';

/** By default V8 lets a busy heap grow to four times what it holds. With these flags `run` takes far less memory, and hardly more CPU. */
const SMALL_HEAP = '--heap-growing-percent=30 --semi-space-growth-factor=1';

export default defineCommand({
  flags: {
    ...configFlag,
    name: one(
      dnsLabel,
      "Name of the fleet to keep alive (default: the config's fleet, or the only fleet, or fake)",
      {
        rivals: ['all-fleets'],
      },
    ),
    ...allFleetsFlag,
    'run-all-pods': toggle('Also run pods that are on fake nodes only because they tolerate every taint'),
    'until-deleted': toggle('Exit when the last node has been deleted'),
    'metrics-port': one(portNumber, 'Serve /metrics on this loopback port'),
    'kubelet-port': one(portNumber, 'For the run of a local cluster: serve its API server here', {
      hidden: true,
    }),
    'no-kwok-files': toggle('For the run of a local cluster: read nothing in ~/.kwok', { hidden: true }),
    ...kubeletFlags,
    ...stageSeedFlag,
    ...stageYesFlag,
    concurrency: paceFlags.concurrency,
    ...shardFlag,
    ...kwokFlags,
    ...connectionFlags,
  },
  common: ['name', 'config', 'local'],
  examples: [
    ['run', 'Keep the fleet in the current context alive'],
    ['run -f lifecycle.yaml --name shop', "Run one fleet's pods by your own rules"],
    ['run -f stages.yaml', "Run kwok's Stages"],
  ],
  async run(values, terminal, _, typed) {
    setFlagsFromString(SMALL_HEAP);
    const config = await configFrom(values, terminal, !values['no-kwok-files']);
    const kwok = withKwokFlags(config.kwok, values);
    if (!hasStages({ ...config, kwok }))
      refuseFlags(typed, ['seed', 'yes', 'node-name', 'node-port'], NO_STAGES);
    const { stages = [] } = config;
    if (stages.length > 0 && wantsLocal(values))
      terminal.warn(
        'the local cluster already has its own "run" process, which keeps control of the nodes. Give the Stages to "cluster up -f" instead',
      );
    const open = connector(values, terminal);
    const connect: Connect = (work) =>
      open((connection) => {
        if (values['manage-all-nodes'] && !simulatedClusterAt(connection.target))
          refuseFlags(typed, ['manage-all-nodes'], 'is only for a local cluster that has no real node');
        return work(connection);
      });
    const reason = await runKubelet(connect, {
      config: { ...config, kwok, seed: values.seed ?? config.seed },
      allowRealCluster: values.yes,
      fleet: values.name,
      allFleets: values['all-fleets'],
      shard: values.shard,
      runAllPods: values['run-all-pods'],
      untilDeleted: values['until-deleted'],
      metricsPort: values['metrics-port'],
      kubeletPort: values['kubelet-port'],
      concurrency: values.concurrency,
      ...terminal.hooks,
      onStarted({ nodes, pods }, fleet) {
        terminal.say(
          `Acting as the kubelet of ${plural(nodes, 'node')} with ${plural(pods, 'pod')}, and of any that are added${fleet === undefined ? '' : ` in the fleet "${fleet}"`}. Ctrl-C stops.`,
        );
        if (stages.length > 0)
          terminal.say(
            `Running ${plural(stages.length, 'Stage')}: ${stages.map(({ metadata }) => metadata.name).join(', ')}`,
          );
        announceReady();
      },
    });
    if (reason !== undefined) terminal.say(`Ending, because ${reason}.`);
    return terminal.wasInterrupted ? EXIT.interrupted : EXIT.ok;
  },
});
