import { dnsLabel } from '../../api/names.js';
import { PORTABLE_ADDONS } from '../../config/addons.js';
import { hasStages } from '../../config/kubelet-settings.js';
import { DEPLOYABLE, deploymentManifests } from '../../deploy/deploy.js';
import { at } from '../../errors.js';
import { MAX_SHARDS } from '../../fleet/shard.js';
import { mapValues, omit } from '../../maps.js';
import { packageVersion } from '../../package-files.js';
import { nonEmpty, oneOf, repeatNumber, wholeNumber } from '../../yaml/scalars.js';
import { formatDocuments } from '../../yaml/serialize.js';
import { defineCommand, type Flags, one, refuseFlags } from '../command.js';
import { fleetFlags, fleetFrom, shapeFlags, specFrom } from '../flags/fleet.js';
import { configFrom, NO_STAGES } from '../flags/kubelet.js';
import { allFleetsFlag, allowFlag, kubeletFlags, paceFlags, stageYesFlag, toggle } from '../flags/shared.js';

const FOR_BENCH = ['repeat', 'wait'];
const FOR_RUN = ['with', 'admit-all', 'yes', 'all-fleets'];
const NOT_FOR = {
  create: [...FOR_BENCH, ...FOR_RUN],
  bench: FOR_RUN,
  run: [...FOR_BENCH, 'rate', 'allow', ...Object.keys(omit(shapeFlags, ['seed']))],
};

export default defineCommand({
  flags: {
    shards: one(wholeNumber(1, MAX_SHARDS), 'How many pods share the work (default: 4)'),
    image: one(
      nonEmpty,
      "The image to run, which you build from this project's Dockerfile (default: fake-nodes:<version>)",
    ),
    namespace: one(dnsLabel, 'Namespace for the pods, which must exist (default: default)', { alias: 'n' }),
    ...fleetFlags,
    concurrency: {
      ...paceFlags.concurrency,
      describe: 'Maximum number of requests in flight from each pod (default: 64)',
    },
    rate: { ...paceFlags.rate, describe: 'Maximum number of writes per second from each pod' },
    repeat: one(
      repeatNumber,
      'For bench: how many times to measure. The pods start together only the first time (default: 1)',
      {
        alias: 'runs',
      },
    ),
    wait: toggle('For bench: also measure the time until the objects are ready'),
    ...forRun({
      ...kubeletFlags,
      with: {
        ...kubeletFlags.with,
        describe: `Also simulate: ${PORTABLE_ADDONS.join(', ')} or all`,
        choices: () => [...PORTABLE_ADDONS, 'all'],
      },
      ...stageYesFlag,
      ...allFleetsFlag,
    }),
    ...allowFlag,
  },
  choices: DEPLOYABLE,
  common: ['config', 'image', 'shards', 'namespace'],
  examples: [
    [
      'deploy create -f fleet.yaml --shards 8 --image IMAGE | kubectl apply -f -',
      'Create a fleet from eight pods. The command can be create (the default), bench or run',
    ],
    ['deploy run --image IMAGE | kubectl apply -f -', 'Keep the fleet alive from inside the cluster'],
  ],
  async run(values, terminal, [word = 'create'], typed) {
    const { shards = 4, namespace = 'default', concurrency, rate, repeat, wait } = values;
    const image = values.image ?? `fake-nodes:${packageVersion()}`;
    const command = at('command', () => oneOf(DEPLOYABLE)(word));
    refuseFlags(typed, NOT_FOR[command], `does not apply to "deploy ${command}"`);
    const config = await configFrom(values, terminal);
    if (command === 'run' && !hasStages(config)) refuseFlags(typed, ['yes', 'seed'], NO_STAGES);
    const spec = command === 'run' ? undefined : await specFrom(values, config);
    const fleet = spec && { spec, built: await fleetFrom(spec, terminal) };

    const passed = {
      concurrency,
      ...(command !== 'run' && { rate }),
      ...(command === 'bench' && { repeat: repeat ?? 1, wait }),
      ...(command === 'run'
        ? { yes: hasStages(config) ? values.yes : undefined, 'all-fleets': values['all-fleets'] }
        : { allow: values.allow.flat().join() || undefined }),
    };
    const args = Object.entries(passed).flatMap(([flag, value]) =>
      value === undefined ? [] : `--${flag}=${String(value)}`,
    );
    const name = values['all-fleets'] ? spec?.name : (spec?.name ?? values.name ?? config.fleet?.name);
    const deployment = { command, name, fleet, config, namespace, image, shards, args };
    const manifests = await deploymentManifests(deployment);
    if (values.image === undefined)
      terminal.warn(
        `no --image given, so the pods ask for ${image}, which is in no registry until you build and push it`,
      );
    if (spec?.nodes.length)
      terminal.say('The Job runs with --yes: it adds fake nodes beside the real ones without asking.');
    await terminal.stream([formatDocuments(manifests)]);
  },
});

function forRun<F extends Flags>(flags: F): F {
  return mapValues(flags, (flag) => ({ ...flag, describe: `${flag.describe} (for run)` })) as F;
}
