// Walks every flag of every command, and every option of every library function. Each must change what the feature is
// asked to do, or what is printed or saved. One that is added with no sample here fails.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/registry.js';
import * as library from '../../src/index.js';
import { entryOf } from '../../src/maps.js';
import { commandInProcess } from '../support/cli.js';
import { commandsOf } from '../support/commands.js';
import { BENCH, RECORDING, spyOnBuilding, spyOnEntries } from '../support/entries.js';
import { WEBHOOK_OBJECTS, WIDGET_CRD } from '../support/controllers.js';
import { fleetDocument, inProject, save, saveAll, scenarioDocument } from '../support/files.js';
import { stageDocument } from '../support/stages.js';
import { schedulerConfig } from '../support/workloads.js';

beforeAll(() => {
  const labels = { size: '{{default values.size "s"}}', lot: '{{randomInt 1 1000000}}' };
  const fleet = fleetDocument('shop', { nodes: [{ name: 'n', count: 2, labels }], pods: [{ name: 'p' }] });
  saveAll('fleet.yaml', fleet);
  saveAll('scenario.yaml', fleet, scenarioDocument([{ wait: '1s' }]));
  saveAll('more.yaml', fleetDocument('more', { nodes: [{ name: 'extra' }] }), {
    kind: 'KwokConfiguration',
    options: { nodeIP: '192.0.2.7' },
  });
  saveAll('stage.yaml', stageDocument('stage', 'ConfigMap', { next: { delete: true } }));
  save('node.yaml', 'apiVersion: v1\nkind: Node\nmetadata: { labels: { own: template } }');
  save('kubelet.yaml', 'kind: KubeletConfiguration\nmaxPods: 7');
  save('scheduler.json', schedulerConfig({}));
  saveAll('crd.json', WIDGET_CRD, ...WEBHOOK_OBJECTS);
  save('nodes.json', { kind: 'NodeList', items: [] });
  const faster = JSON.parse(readFileSync(BENCH, 'utf8'));
  for (const { summary } of faster.points) for (const { perSecond } of summary) perSecond.median *= 2;
  save('faster.json', faster);
});

const COMMAND_LINES = await commandsOf(COMMANDS);

/** What each command needs to get as far as its feature. A flag must count beside one of them at least. */
const BASES = {
  ...Object.fromEntries(
    ['create', 'apply', 'bench'].map((name) => [name, ['-f fleet.yaml', '-f fleet.yaml --local']]),
  ),
  ...Object.fromEntries(['render', 'fit', 'config view'].map((name) => [name, ['-f fleet.yaml']])),
  delete: ['-f fleet.yaml'],
  run: ['', '-f stage.yaml', '-f stage.yaml --local'],
  record: ['', '--local'],
  play: ['-f scenario.yaml'],
  profile: ['-f fleet.yaml'],
  fail: ['--zone a'],
  'bench report <files..>': [BENCH],
  'report <files..>': [RECORDING, BENCH],
  'deploy [command]': ['create -f fleet.yaml', 'bench -f fleet.yaml', 'run -f stage.yaml'],
  'cluster save <file>': ['saved.gz'],
  'cluster restore <file>': ['saved.gz'],
  'config validate': ['-f fleet.yaml', '-f scenario.yaml'],
};

const SAMPLES = {
  ...{
    grow: 'p=1,2',
    size: '4Ki',
    until: 'seconds>1',
    track: 'pods:condition=Ready',
    scrape: 'a=:9',
    limit: '1Gi',
  },
  ...{
    install: 'crd.json',
    'growth-timeout': '5s',
    env: 'A=b',
    'pprof-dir': 'saved',
    'write-kubeconfig': 'written',
  },
  ...{ ready: ':9', metrics: ':9', pprof: ':9', 'webhook-port': '9', 'webhook-cert-dir': 'certs' },
  ...{
    config: 'more.yaml',
    name: 'named',
    count: '5',
    pods: '5',
    template: 'node.yaml',
    set: 'size=l',
    label: 'a=b',
  },
  ...{
    cpu: '4',
    memory: '4Gi',
    preset: 'm6i.large',
    provider: 'none',
    mode: 'not-ready',
    detect: '5s',
    zones: 'a,b',
    'kubelet-config': 'kubelet.yaml',
  },
  ...{
    seed: '5',
    timeout: '5s',
    concurrency: '5',
    rate: '5',
    shard: '1/2',
    output: 'json',
    namespace: 'shop',
  },
  ...{
    'scheduler-config': 'scheduler.json',
    with: 'events',
    allow: 'traffic',
    cluster: 'other',
    kubeconfig: 'file',
  },
  ...{
    context: 'other',
    as: 'me',
    'as-group': 'us',
    'request-timeout': '5s',
    repeat: '2',
    runs: '2',
    'warm-up': '5',
  },
  ...{
    out: 'out',
    html: 'html',
    markdown: 'markdown',
    junit: 'junit',
    'max-p99': '1ms',
    'min-rate': '1000000',
    tolerance: '90%',
  },
  ...{
    for: '5s',
    selector: 'a=b',
    by: 'team',

    node: 'one',
    zone: 'b',
    percent: '5',
    from: 'nodes.json',
  },
  ...{ compare: 'size=l,xl', price: 'n=0.5' },
  ...{ survive: 'zone', shards: '2', image: 'image', 'kube-version': '1.30.0', runtime: 'podman', tail: '2' },
  ...{
    'prometheus-port': '9',
    'metrics-port': '9',
    'kubelet-port': '9',
    'node-port': '9',
    'node-name': 'one',
  },
  ...{
    cidr: '10.0.0.0/8',
    'node-ip': '192.0.2.9',
    'enable-crds': 'Stage',
    'node-lease-duration-seconds': '9',
  },
  ...Object.fromEntries(
    ['manage-nodes', 'disregard-status'].flatMap((what) =>
      ['label', 'annotation'].map((by) => [`${what}-with-${by}-selector`, 'a=b']),
    ),
  ),
};

/** What a flag needs beside it, where its definition cannot say so. */
const BESIDE = { provider: ['preset'], 'no-webhooks': ['install'] };

/** The files that a command or function has written. */
const takeFiles = () =>
  ['out', 'html', 'markdown', 'junit'].filter((file) => existsSync(file) && (rmSync(file) ?? true));

/** The sample of a flag or option that depends on the kind of result. */
const resultSample = (name, isBenchmark) =>
  ({
    baseline: isBenchmark ? 'faster.json' : RECORDING,
    expect: isBenchmark ? 'createdPerSecond<0' : 'seconds<0',
  })[name];

describe('every flag', () => {
  test.each(COMMAND_LINES.filter(({ flags }) => Object.keys(flags).length > 0))(
    'of $usage',
    async ({ usage, flags }) => {
      const calls = spyOnEntries();
      if (usage === 'config validate') spyOnBuilding(calls);
      const kwoks = save('.kwok/kwok.yaml', { kind: 'KwokConfiguration', options: { nodeName: usage } });
      const wordsOf = (names, base) =>
        names.flatMap((name) =>
          flags[name].isSwitch
            ? `--${name}`
            : `--${name}=${resultSample(name, usage === 'bench' || base === BENCH) ?? SAMPLES[name] ?? expect.fail(`--${name} has no sample`)}`,
        );
      const observe = async (base, names) => {
        const result = await commandInProcess([
          ...`${usage.replace(/ [[<].*/, '')} ${base}`.trim().split(' '),
          ...wordsOf(names, base),
          ...(usage === 'profile' ? ['--', 'true'] : []),
        ]);
        const files = takeFiles();
        return { ...result, files, calls: calls.splice(0) };
      };
      const [ignored, controls] = [[], new Map()];
      for (const [name, { needs = [] }] of Object.entries(flags)) {
        const beside = [...needs.slice(0, 1), ...(BESIDE[name] ?? [])].filter((other) => other in flags);
        const verdicts = [];
        for (const base of BASES[usage] ?? ['']) {
          if (base.includes(`--${name}`) && flags[name].isSwitch) continue;
          const without = await entryOf(controls, `${base} ${beside}`, () => observe(base, beside));
          const given = await observe(base, [...beside, name]);
          verdicts.push(
            given.exitCode === 2
              ? 'refused'
              : JSON.stringify(given) === JSON.stringify(without)
                ? 'ignored'
                : 'used',
          );
        }
        if (verdicts.includes('ignored') || !verdicts.includes('used'))
          ignored.push(`--${name}: ${verdicts.join()}`);
      }
      rmSync(kwoks);
      expect(ignored).toEqual([]);
    },
  );

  test.each([
    ['delete --count 10', 'delete removes the whole fleet'],
    ['delete --with all', 'unknown flag --with'],
    ['delete --set a=b', '--set needs --config'],
    ['delete -f stage.yaml', 'found no Fleet document'],
    ['clone --from a.json --from b.json', 'it takes one value, but got "a.json" and "b.json"'],
    ['clone --from nodes.json --context prod', '--context cannot be combined with --from'],
    ['create --count 1 --wait --wait=false', 'it takes one value'],
    ['create --count 1 --timeout 1s', '--timeout needs --wait'],
    ['create --count 1 -- --wait', 'nothing after --'],
    ['render -f fleet.yaml --set sise=l', 'no template reads {{values.sise}}. Did you mean "size"?'],
    ['render -f fleet.yaml --set size=s --set size=l', '"size" is given two values'],
    ['play -f scenario.yaml --set replcas=3', 'no template reads {{values.replcas}}'],
    ['apply --count 1 --dry-run --wait', '--wait cannot be combined with --dry-run'],
    [`bench report ${BENCH} --count 5`, 'unknown flag --count'],
    ['fail --zone a --seed 1', '--seed needs --count or --percent'],
    ['run --seed 1', '--seed is for Stages'],
    ['deploy run --count 5', '--count does not apply to "deploy run"'],
    ['config view --cpu 4', '--cpu needs a fleet'],
    ['cluster up -f fleet.yaml', 'no settings for a cluster'],
    ...['status', 'delete', 'clone', 'record', 'recover', 'run', 'apply --count 1 --dry-run'].map((args) => [
      `${args} --cluster defualt`,
      'there is no local cluster "defualt". Did you mean "default"?',
    ]),
  ])('%s is refused', async (args, message) => {
    const calls = spyOnEntries();
    expect(await commandInProcess(args)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
    expect(calls).toEqual([]);
  });

  test('but a variable, which is meant for all commands, is passed over where it does not apply', async () => {
    spyOnEntries();
    const env = { FAKE_NODES_TIMEOUT: '1s', FAKE_NODES_COUNT: '5' };
    for (const args of ['create', 'delete', 'deploy run'])
      expect((await commandInProcess(args, env)).exitCode).toBe(0);
  });
});

describe('every option', () => {
  const fleet = () => library.loadFleet('fleet.yaml');
  const shown = (loaded) => [...loaded.objects()];
  /** The type of each function's options, and a call with the least that it needs. */
  const FUNCTIONS = {
    defineFleet: [
      'FleetOptions',
      (options) => library.defineFleet({ nodes: [{ name: 'n', count: 9 }] }, options).then(shown),
    ],
    loadFleet: ['FleetOptions', (options) => library.loadFleet('fleet.yaml', options).then(shown)],
    createFleet: ['CreateOptions', async (options) => library.createFleet(await fleet(), options)],
    applyFleet: ['ApplyOptions', async (options) => library.applyFleet(await fleet(), options)],
    deleteFleet: ['DeleteOptions', (options) => library.deleteFleet('shop', options)],
    benchmark: ['BenchmarkOptions', async (options) => library.benchmark(await fleet(), options)],
    fitFleet: ['FitOptions', async (options) => library.fitFleet(await fleet(), options)],
    simulate: ['SimulateOptions', (options) => library.simulate({ config: 'stage.yaml', ...options })],
    failNodes: ['FailOptions', library.failNodes],
    recoverNodes: ['RecoverOptions', library.recoverNodes],
    drainNodes: ['DrainOptions', library.drainNodes],
    uncordonNodes: ['UncordonOptions', library.uncordonNodes],
    fleetStatus: ['StatusOptions', library.fleetStatus],
    cloneCluster: ['CloneOptions', library.cloneCluster],
    record: ['RecordOptions', (options) => library.record({ forMs: 1, ...options })],
    play: ['PlayOptions', (options) => library.play('scenario.yaml', options)],
    profile: ['ProfileOptions', (options) => library.profile(['true'], options)],
    compareSchedulers: ['CompareOptions', (options) => library.compareSchedulers('scenario.yaml', options)],
    report: [
      'ResultOptions',
      (options) => library.report(JSON.parse(readFileSync(RECORDING, 'utf8')), options),
    ],
    startCluster: [
      'StartClusterOptions',
      (options) => library.startCluster({ name: 'default', ...options }).then(() => undefined),
    ],
  };
  const VALUES = {
    ...{
      grow: { group: 'node', counts: [1, 2] },
      size: '4Ki',
      until: 'seconds>1',
      track: 'pods:condition=Ready',
      scrape: 'a=:9',
    },
    ...{
      name: 'other',
      fleet: 'named',
      shard: '1/2',
      kubeconfig: 'file',
      context: 'other',
      namespace: 'shop',
      as: 'me',
    },
    ...{
      asGroups: ['us'],
      allow: 'traffic',
      node: 'one',
      selector: 'a=b',
      zone: 'b',
      from: 'nodes.json',
      out: 'out',
    },
    ...{
      by: 'team',
      markdown: 'markdown',
      junit: 'junit',
      command: ['true'],
      with: 'events',
      config: 'more.yaml',
      runtime: 'podman',
      kubeVersion: '1.30.0',
    },
    ...{
      schedulerConfig: 'scheduler.json',
      schedulerConfigs: ['scheduler.json'],
      presets: ['m6i.large'],
      provider: 'eks',
    },
    ...{ compare: { size: ['l', 'xl'] }, values: { size: 'l' }, prices: { n: 0.5 } },
    ...{
      mode: 'not-ready',
      survive: 'zone',
      scheduler: false,
      lifecycle: { rules: [] },
      signal: new AbortController().signal,
    },
  };
  const NEEDS = { timeoutMs: { wait: true }, seed: { count: 1 } };

  /** The options that the exported types have, each with a value of its type. */
  const optionsOf = (type) =>
    [
      ...readFileSync(inProject('test/interface/exports.txt'), 'utf8').matchAll(
        new RegExp(`^${type}\\.(\\w+)(.*)`, 'gm'),
      ),
    ].map(([, name, rest]) => [
      name,
      VALUES[name] ?? (rest.includes('=>') ? undefined : rest.includes('boolean') ? true : 5),
    ]);

  test('has its function here', () =>
    expect(
      Object.keys(library)
        .filter((name) => !name.endsWith('Error'))
        .sort(),
    ).toEqual(Object.keys(FUNCTIONS).sort()));

  test.each(Object.entries(FUNCTIONS))('of %s is used, and any other is refused', async (_, [type, call]) => {
    const calls = spyOnEntries();
    const observe = async (options) => JSON.stringify([await call(options), calls.splice(0), takeFiles()]);
    const own = new Map(optionsOf(type));
    expect(own.size).toBeGreaterThan(3);
    const ignored = [];
    const needs = {
      ...NEEDS,
      tolerance: { baseline: resultSample('baseline', type === 'BenchmarkOptions') },
    };
    for (const [name, sample = () => void calls.push('called')] of own) {
      const value = resultSample(name, type === 'BenchmarkOptions') ?? sample;
      const beside = Object.fromEntries(
        Object.entries(needs[name] ?? {}).filter(([other]) => own.has(other)),
      );
      if ((await observe(beside)) === (await observe({ ...beside, [name]: value }))) ignored.push(name);
    }
    expect(ignored).toEqual([]);

    const others = Object.values(FUNCTIONS).flatMap(([other]) => optionsOf(other));
    for (const [name, value = () => undefined] of new Map(others))
      if (!own.has(name)) await expect(call({ [name]: value })).rejects.toThrow(`${name}: `);
    expect(calls).toEqual([]);
  });

  test('may come from a local cluster that is spread, whose name is no fleet', async () => {
    spyOnEntries();
    const cluster = await library.startCluster({ name: 'default' });
    await library.fleetStatus({ ...cluster });
    await expect(library.fleetStatus({ ...cluster, name: 'shop' })).rejects.toThrow('Did you mean "fleet"?');
  });
});
