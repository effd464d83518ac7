import { dnsLabel } from '../../api/names.js';
import { httpUrl, variableName, webhookPort } from '../../config/controller-schema.js';
import { parseExpectation } from '../../config/expectation.js';
import { byteSize, objectCount, objectSize } from '../../config/fleet/schema.js';
import { toDocument } from '../../config/fleet/spec.js';
import { kubeletDocuments } from '../../config/kubelet-settings.js';
import { InputError } from '../../errors.js';
import { connectTo } from '../../kube/http/connection.js';
import { fieldsOf, withoutEmpty } from '../../maps.js';
import { reportOn } from '../../results/results.js';
import {
  describeProfile,
  planScenario,
  playOnNewCluster,
  type ProfileRequest,
} from '../../scenario/scenario.js';
import { checkedBy, commaList, duration, keyAndValue, nonEmpty } from '../../yaml/scalars.js';
import { formatDocuments } from '../../yaml/serialize.js';
import { defineCommand, EXIT, keyed, many, one, refuseFlags, type Values } from '../command.js';
import { assignmentsOf, fleetFlags } from '../flags/fleet.js';
import { configFrom } from '../flags/kubelet.js';
import { resultFlags } from '../flags/results.js';
import { allowFlag, configFlag, kubeletFlags, paceFlags, toggle, trackFlag } from '../flags/shared.js';
import { self } from '../output/advice.js';
import { deliverReport, whileRecording } from '../output/results.js';

const sizes = commaList(objectCount);
const url = checkedBy(httpUrl);
/** The variables of these flags hold a single number, or a fleet's name, for other commands. */
const own = { hasNoVariable: true };

const flags = {
  pods: one(sizes, 'Numbers of pods at which to measure (default: 1000,3000,10000)', own),
  count: one(
    sizes,
    'Number of nodes, or several numbers at which to measure (default: as many as the pods need)',
    own,
  ),
  grow: one(parseGrowth, 'Grow a group of the config through these counts, as GROUP=100,1000', {
    needs: ['config'],
  }),
  size: one(objectSize, "Pad each pod and node to this size in JSON (default: the config's, or 10Ki)"),
  until: one(
    checkedBy(parseExpectation),
    "Stop growing when a condition on a metric is true, such as 'METRIC > 30s'",
  ),
  ...trackFlag,
  ...configFlag,
  set: fleetFlags.set,

  name: one(dnsLabel, "The controller's name in the metrics (default: that of its program)", own),
  limit: one(
    checkedBy(byteSize),
    "The memory limit to compare with, such as 512Mi (default: the manifest's)",
  ),
  install: many(
    nonEmpty,
    "The controller's install manifest, from which its CRDs, RBAC and webhooks are applied (repeatable)",
  ),
  env: keyed(parseVariable, 'Set the environment variable NAME=value for the controller (repeatable)'),
  ready: one(url, 'URL that answers with success once the controller is ready'),
  metrics: one(url, "URL of the controller's Prometheus metrics"),
  pprof: one(url, "URL of the controller's Go pprof endpoint, from which heap and CPU profiles are saved"),
  'pprof-dir': one(nonEmpty, 'Folder for the pprof profiles (default: profiles)', { needs: ['pprof'] }),
  'webhook-port': one(
    webhookPort,
    "Port on which the controller serves its webhooks (default: the manifest's, or 9443)",
  ),
  'webhook-cert-dir': one(
    nonEmpty,
    "Folder in which the controller looks for its webhooks' tls.crt and tls.key (default: controller-runtime's)",
  ),
  'no-webhooks': toggle("Do not apply the manifest's webhooks", {
    excludes: ['webhook-port', 'webhook-cert-dir'],
  }),
  'write-kubeconfig': one(
    nonEmpty,
    'Also write the kubeconfig to this file, for a controller that does not read KUBECONFIG',
  ),
  timeout: one(
    duration,
    'How long to wait for the controller (default: 1m) and for the first objects (default: 5m) to be ready',
  ),
  'growth-timeout': one(duration, 'How long the whole growth may take (default: 10m for each wait)'),

  'dry-run': toggle('Print the Fleet and the Scenario that would be played, and stop'),
  ...kubeletFlags,
  ...paceFlags,
  ...allowFlag,
  ...resultFlags,
};

export default defineCommand({
  flags,
  common: ['pods', 'count', 'config', 'set', 'name', 'install', 'limit', 'html'],
  examples: [
    [
      'profile --pods 1000,5000,20000 --limit 512Mi -- ./bin/manager',
      'Find the number of pods at which a controller exceeds its memory limit',
    ],
    [
      'profile -f fleet.yaml --grow db=100,1000 --install install.yaml -- ./manager',
      'Measure a controller as the number of its custom resources grows',
    ],
  ],
  async run(values, terminal, command, typed) {
    if (command.length === 0)
      throw new InputError(
        `name the controller's program after --, as in: ${self()} profile -- ./bin/manager`,
      );
    if (values['dry-run'])
      refuseFlags(
        typed,
        [...Object.keys({ ...kubeletFlags, ...paceFlags, ...resultFlags }), 'allow', 'timeout'],
        'is for playing, and has no effect with --dry-run',
      );
    const settings = await configFrom(values, terminal, !values['dry-run']);
    const request = requestFrom(values, command);
    const { spec, scenario } = await describeProfile(settings, request);
    const plan = await planScenario(scenario, spec, { values: request.values });
    for (const warning of plan.warnings) terminal.warn(warning);
    if (values['dry-run']) {
      await terminal.stream([
        formatDocuments([toDocument(spec), fieldsOf(scenario.source.data), ...kubeletDocuments(settings)]),
      ]);
      return EXIT.ok;
    }

    const { concurrency, rate, timeout: timeoutMs } = values;
    const playing = {
      settings,
      concurrency,
      rate,
      timeoutMs,
      allow: values.allow.flat(),
      onNotice: terminal.say,
    };
    const recording = await whileRecording({ ...values, track: [] }, terminal, (options) =>
      playOnNewCluster(
        plan,
        { ...options, ...playing, connectTo: (kubeconfig) => connectTo({ kubeconfig }) },
        terminal.say,
      ),
    );
    return deliverReport(reportOn([{ name: 'profile', data: recording }]), values, terminal);
  },
});

function requestFrom(values: Values<typeof flags>, run: string[]): ProfileRequest {
  const { pods, count, grow, size, until, track, name, limit, install, ready, metrics, pprof } = values;
  const server = withoutEmpty({ port: values['webhook-port'], certDir: values['webhook-cert-dir'] });
  const controller = {
    ...{ name, run, limit, ready, metrics, pprof },
    ...withoutEmpty({
      install,
      env: Object.fromEntries(values.env),
      webhook: values['no-webhooks'] ? (false as const) : server,
    }),
    pprofDir: values['pprof-dir'],
    writeKubeconfig: values['write-kubeconfig'],
  };
  return {
    controller,
    pods,
    count,
    grow,
    size,
    until,
    growthTimeoutMs: values['growth-timeout'],
    ...withoutEmpty({ track }),
    values: assignmentsOf(values),
  };
}

function parseGrowth(text: string): NonNullable<ProfileRequest['grow']> {
  const [group, counts] = keyAndValue(text);
  return { group: dnsLabel(group), counts: sizes(counts) };
}

function parseVariable(text: string): [string, string] {
  // The text is left out, since it may be a secret.
  if (!/^[^=]+=/.test(text)) throw new InputError('expected NAME=value');
  const [name, value] = keyAndValue(text);
  return [variableName(name), value];
}
