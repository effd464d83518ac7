import { parseAllDocuments } from 'yaml';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { expandVariables } from '../../src/scenario/controllers/environment.js';
import { sortManifest } from '../../src/scenario/controllers/manifest.js';
import { fillExpressions } from '../../src/scenario/controllers/plan.js';
import { mayCreateNodes } from '../../src/scenario/controllers/provisioned-nodes.js';
import { untilIdle } from '../../src/scenario/controllers/settle.js';
import { withConversionServer } from '../../src/scenario/controllers/webhooks.js';
import { nameAfter } from '../../src/scenario/profile.js';
import { command, output } from '../support/cli.js';
import { fakeClock } from '../support/clock.js';
import { manifestOf, WIDGET, WIDGET_CRD } from '../support/controllers.js';
import { fleetDocument, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';

describe('a controller has settled', () => {
  /** `act` is called every 100 ms, with the time. */
  async function settle(act) {
    const [clock, activity] = [fakeClock(), { usage: { cpuSeconds: 0 }, requests: {} }];
    let result;
    void untilIdle(activity, undefined, clock).then(
      (found) => (result = { ...found, at: clock.monotonic() }),
    );
    while (!result) {
      act(activity, clock.monotonic());
      await clock.advance(100);
    }
    return result;
  }

  test('two seconds after its work, whatever little it does at rest', async () =>
    expect(
      await settle(({ usage }, at) => (usage.cpuSeconds += at < 3000 ? 0.1 : at > 4200 ? 0.002 : 0)),
    ).toEqual({ isSettled: true, busyUntil: 2950, at: 4950 }));

  test('not while it waits for a list, or sends requests at a limited rate', async () => {
    expect((await settle(({ requests }, at) => (requests.isWaiting = at < 5000))).busyUntil).toBe(5000);
    expect(
      (await settle(({ requests }, at) => at <= 9000 && at % 1500 === 0 && (requests.lastRequestAt = at)))
        .busyUntil,
    ).toBe(9000);
  });

  test('never, if it polls', async () =>
    expect(await settle(({ requests }, at) => (requests.lastRequestAt = at))).toMatchObject({
      isSettled: false,
      at: 60_000,
    }));
});

describe('a published manifest', () => {
  const asFile = (objects) => objects.map((fields) => ({ fields, place: 'install.yaml' }));

  test("gives the Deployment's account, limit and plain variables", () => {
    const env = [
      { name: 'MODE', value: 'fast' },
      { name: 'HOME', value: '/home/nonroot' },
      { name: 'POD_NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
      { name: 'GOMEMLIMIT', valueFrom: { resourceFieldRef: { resource: 'limits.memory' } } },
      { name: 'GOMAXPROCS', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
      { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } },
    ];
    const { pod, objects } = sortManifest(asFile([...manifestOf([], { env }), WIDGET]), 'any', expect.fail);
    expect(pod).toEqual({
      namespace: 'known-system',
      serviceAccount: 'known',
      memoryLimit: '200Mi',
      env: { MODE: 'fast', GOMEMLIMIT: '209715200', POD_NAMESPACE: 'known-system' },
    });
    expect(objects.map(({ fields }) => fields.kind).slice(-2)).toEqual(['ClusterRoleBinding', 'Widget']);
  });

  test("with several Deployments needs the controller's name to choose one", () => {
    const other = { ...manifestOf().at(-1), metadata: { name: 'other', namespace: 'elsewhere' } };
    const manifests = asFile([...manifestOf(), other]);
    expect(sortManifest(manifests, 'other', expect.fail).pod.namespace).toBe('elsewhere');
    expect(() => sortManifest(manifests, 'manager', expect.fail)).toThrow('replaces: known, other');
  });

  test('has its conversion webhooks pointed at the program, or turned off', () => {
    const webhook = {
      conversionReviewVersions: ['v1'],
      clientConfig: { service: { name: 'a', path: '/convert' } },
    };
    const [crd] = asFile([
      { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, conversion: { strategy: 'Webhook', webhook } } },
    ]);
    expect(withConversionServer(crd, { port: 9, caBundle: 'ca' }).fields.spec.conversion.webhook).toEqual({
      conversionReviewVersions: ['v1'],
      clientConfig: { url: 'https://127.0.0.1:9/convert', caBundle: 'ca' },
    });
    expect(withConversionServer(crd, undefined).fields.spec.conversion).toEqual({ strategy: 'None' });
  });
});

test('arguments name variables as those of a container do', () =>
  expect(expandVariables('$(A) $$(A) $(B) $A $(constructor)', { A: '$(A)$&' })).toBe(
    '$(A)$& $(A) $(B) $A $(constructor)',
  ));

test.each([
  [{ steps: [{ restart: 'manger' }] }, 'no controller is named "manger". Did you mean "manager"?'],
  [
    { steps: [{ grow: { group: 'pod', counts: [10, 10] } }] },
    'each count must be larger than the one before',
  ],
  [{ steps: [{ grow: { group: 'pod', counts: [2] } }] }, 'at least the 5 that the group has'],
  [
    { steps: [{ grow: { group: 'pod', counts: [9], until: 'objects.dbs.created > 1' } }] },
    'It needs a resource to be tracked',
  ],
  [
    {
      steps: [
        { grow: { group: 'pod', counts: [9], until: 'seconds > 1' } },
        { scale: { group: 'pod', count: 1 } },
      ],
    },
    'is not known here',
  ],
  [{ expect: ['growth.bytesPerObject < 1Ki'] }, 'It needs a controller and a grow step'],
  [{ expect: ['processes.manger.cpuSeconds < 1'] }, 'Did you mean "processes.manager.cpuSeconds"?'],
  [{ expect: ['api.LIST.p99 < 1'] }, 'Did you mean "api.list.p99"?'],
  [{ controllers: [{ name: 'etcd', run: ['true'] }] }, 'a component of the local cluster, is named "etcd"'],
  [{ controllers: [{ name: 'a', run: ['./absent'] }] }, 'found no program "./absent"'],
  [{ controllers: [{ name: 'a', run: ['true'], limit: 512 }] }, 'Give a unit'],
  [{ controllers: [{ name: 'a', run: ['true'], ready: '/readyz' }] }, 'expected a URL'],
  [
    { controllers: [{ name: 'a', run: ['true'], writeKubeconfig: 'play.yaml' }] },
    'exists already, and the play would write it',
  ],
])('%j is refused with no cluster', async ({ steps = [], ...more }, message) => {
  const fleet = fleetDocument('shop', { pods: [{ name: 'pod', count: 5 }] });
  const scenario = scenarioDocument(steps, { controllers: [{ name: 'manager', run: ['true'] }], ...more });
  expect(await command(['config', 'validate', '-f', saveAll('play.yaml', fleet, scenario)])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

describe('profile', () => {
  const written = async (flags) => {
    const [fleet, scenario] = parseAllDocuments(await output(`profile --dry-run ${flags} -- true`)).map(
      (each) => each.toJS().spec,
    );
    const groups = [fleet.nodes, fleet.pods, fleet.objects].flatMap((list) => list ?? []);
    const { group, counts } = scenario.steps[0].grow;
    return `${groups.map(({ name, count, size }) => `${name} ${count} ${size ?? '-'}`).join(', ')}; ${group} to ${counts}`;
  };

  test.each([
    ['--limit 1Gi', 'node 100 10Ki, pod 0 10Ki; pod to 1000,3000,10000'],
    ['--pods 250,10 --size 4Ki', 'node 3 4Ki, pod 0 4Ki; pod to 10,250'],
    ['--pods 10,20 --count 7', 'node 7 10Ki, pod 0 10Ki; pod to 10,20'],
    ['--count 10,20', 'node 0 10Ki; node to 10,20'],
    ['--count 10,20 --pods 30', 'node 10 10Ki, pod 30 10Ki; node to 10,20'],
    ['-f big.json --pods 70,140', 'node 20 10Ki, big 0 20Ki; big to 70,140'],
    ['-f objects.json --grow widget=100,200', 'node 10 10Ki, widget 0 -; widget to 100,200'],
  ])('%s writes %s', async (flags, expected) => {
    saveFleet('big', { pods: [{ name: 'big', size: '20Ki', requests: { cpu: 4 } }] });
    saveFleet('objects', { objects: [{ name: 'widget', template: save('widget.json', WIDGET) }] });
    expect(await written(flags)).toBe(expected);
  });

  test.each([
    ['--pods 1,2', 'name the controller'],
    ['--pods 1,2 --count 3,4 -- true', 'Give several sizes to only one of --pods, --count and --grow'],
    ['--pods 1,000,5,000 -- true', 'in plain digits'],
    ['-f two.json -- true', 'several groups of pods. Name the one to grow with --grow'],
    ['-f two.json --grow c=1,2 -- true', 'no group is named "c"'],
    ['--size 10 -- true', 'Give a unit'],
    ['--size 2Mi -- true', 'more than the limit'],
    ['--expect growth.bytesPerPod<1 -- true', 'Did you mean "growth.bytesPerObject"?'],
  ])('%s is refused', async (flags, message) => {
    saveFleet('two', { pods: [{ name: 'a' }, { name: 'b' }] });
    expect(await command(`profile ${flags}`)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
  });

  test.each([
    ['./bin/manager --flag', 'manager'],
    ['node --inspect src/My_Operator.js', 'my-operator'],
    ['kube-scheduler', 'my-kube-scheduler'],
    ['./_', 'controller'],
  ])('calls %s by the name %s', (words, name) => expect(nameAfter(words.split(' '))).toBe(name));
});

test("a Scenario fills values into a controller's words, and profile leaves those that are typed as they are", async () => {
  const word = '{{.metadata.name}} {{{x}}}';
  const printed = await output(['profile', '--dry-run', '--', 'true', word]);
  const [controller] = (await loadConfig([save('typed.yaml', printed)])).scenario.spec.controllers;
  expect(fillExpressions(controller).run).toEqual(['true', word]);
  const written = {
    name: 'a',
    run: ['true', '--idle={{values.idle}}'],
    env: { A: '{{default values.a "b"}}' },
  };
  expect(fillExpressions(written, { idle: '5s' })).toMatchObject({
    run: ['true', '--idle=5s'],
    env: { A: 'b' },
  });
  expect(() => fillExpressions(written)).toThrow('unknown variable "values.idle"');
});

test.each([
  [true, []],
  [false, manifestOf(['pods'])],
  [true, manifestOf(['nodes'])],
  [true, manifestOf(['*'])],
])('it is %s that a controller with this manifest may create nodes', (may, objects) => {
  const manifests = objects.map((fields) => ({ fields, place: '' }));
  expect(mayCreateNodes(sortManifest(manifests, 'known', () => undefined))).toBe(may);
});

test("a step chooses the config's nodes beforehand, also beside a controller that may make others", async () => {
  const validate = (...steps) =>
    command([
      ...['config', 'validate', '-f'],
      saveAll(
        'mixed.yaml',
        fleetDocument('mixed', { nodes: [{ name: 'w', count: 2 }] }),
        scenarioDocument(steps, { controllers: [{ name: 'auto', run: ['true'] }] }),
      ),
    ]);
  const { stdout } = await validate(
    { fail: { count: 1 } },
    { recover: { group: 'w' } },
    { drain: { group: 'auto' } },
  );
  expect(stdout).toContain('fail 1 node\n  recover 1 node\n  drain nodes of auto');
  expect((await validate({ reclaim: { count: 1 } }, { fail: { group: 'w', count: 2 } })).stderr).toContain(
    'asks for 2 of the matching nodes, and the earlier steps leave 1 ',
  );
  expect((await validate({ fail: { group: ['w', 'auto'] } })).stderr).toContain('Use two steps');
});
