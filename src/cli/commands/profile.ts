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
  pods: one(sizes, 'Numbers of pods to measure at (default: 1000,3000,10000)', own),
  count: one(sizes, 'The number of nodes, or several to measure at (default: as many as the pods need)', own),
  grow: one(parseGrowth, 'A group of the config and its sizes, as GROUP=100,1000', { needs: ['config'] }),
  size: one(objectSize, "The size of each pod and node as stored (default: the config's, or 10Ki)"),
  until: one(checkedBy(parseExpectation), "Stop at the first size at which this holds, as in 'PATH > 30s'"),
  ...trackFlag,
  ...configFlag,
  set: fleetFlags.set,

  name: one(dnsLabel, "The controller's name in the metrics (default: that of its program)", own),
  limit: one(
    checkedBy(byteSize),
    "The memory limit to compare with, such as 512Mi (default: the manifest's)",
  ),
  install: many(nonEmpty, "The controller's published manifest, for its CRDs, RBAC and webhooks; repeatable"),
  env: keyed(parseVariable, 'NAME=value for its environment; repeatable'),
  ready: one(url, 'A URL that answers with success once it is ready'),
  metrics: one(url, 'The URL of its Prometheus metrics'),
  pprof: one(url, "The URL of Go's profiler, to save heap and CPU profiles"),
  'pprof-dir': one(nonEmpty, 'The folder for those profiles (default: profiles)', { needs: ['pprof'] }),
  'webhook-port': one(webhookPort, "The port of its webhooks (default: the manifest's, or 9443)"),
  'webhook-cert-dir': one(
    nonEmpty,
    "The folder for their tls.crt and tls.key (default: controller-runtime's)",
  ),
  'no-webhooks': toggle("Leave the manifest's webhooks out", {
    excludes: ['webhook-port', 'webhook-cert-dir'],
  }),
  'write-kubeconfig': one(nonEmpty, 'Also write its kubeconfig to this file, if it does not read KUBECONFIG'),
  timeout: one(
    duration,
    'How long it may take to be ready (default: 1m), and the first objects (default: 5m)',
  ),
  'growth-timeout': one(duration, 'How long all sizes together may take (default: 10m for each wait)'),

  'dry-run': toggle('Print the Fleet and the Scenario, and play nothing'),
  ...kubeletFlags,
  ...paceFlags,
  ...allowFlag,
  ...resultFlags,
};

export default defineCommand({
  flags,
  examples: [
    [
      'profile --pods 1000,5000,20000 --limit 512Mi -- ./bin/manager',
      'Find at how many pods it passes its limit',
    ],
    ['profile -f fleet.yaml --grow db=100,1000 --install install.yaml -- ./manager', 'Grow custom resources'],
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
