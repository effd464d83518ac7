import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import getPort from 'get-port';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findBinary } from '../../src/cluster/binaries/binaries.js';
import { play, record } from '../../src/index.js';
import { api, membersOf, names, requestCount, select } from '../support/api.js';
import { fakeNodes, json, outcome, output, said } from '../support/cli.js';
import { useCluster } from '../support/cluster.js';
import { KNOWN_CONTROLLER, manifestOf, WEBHOOK_OBJECTS, WIDGET, WIDGET_CRD } from '../support/controllers.js';
import { fleetDocument, inHome, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';
import { processesWith } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';

useCluster(['controllers', 'run']);

/** Tells this file's programs from those of other files. */
const MARK = `mark-${process.pid}`;
const READY = 'widgets.example.com:condition=Ready';
const NODES = [{ name: 'node', count: 2 }];
const PODS = [{ name: 'pod', count: 0, placement: 'spread' }];
const widgets = (count, more = {}) => [{ name: 'widget', count, template: 'widget.json', ...more }];
const known = (env = {}, more = {}) => ({
  name: 'known',
  run: [...KNOWN_CONTROLLER, MARK],
  install: 'install.yaml',
  env,
  ...more,
});
const saved = (fleet, controller, steps, more = {}) =>
  saveAll(
    'play.yaml',
    fleetDocument('shop', fleet),
    scenarioDocument(steps, { controllers: [controller], ...more }),
  );
const scale = (group, count) => ({ scale: { group, count } });

beforeAll(async () => {
  // A play that made the namespace would wait five seconds for its deletion.
  await api('/api/v1/namespaces', 'POST', { metadata: { name: 'known-system' } });
  saveAll('install.yaml', ...manifestOf());
  save('widget.json', WIDGET);
});

afterEach(async () => {
  expect(processesWith(MARK)).toEqual([]);
  for (const resource of [
    'pods',
    'rbac.authorization.k8s.io/v1/clusterroles',
    'admissionregistration.k8s.io/v1/mutatingwebhookconfigurations',
  ])
    expect(names(await select(resource, 'fake-nodes/fleet'))).toEqual([]);
  expect((await api('/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).items).toEqual([]);
});

test('the requests, waits and own metrics of a controller are the known ones, across a restart', async () => {
  const url = `http://127.0.0.1:${await getPort()}/metrics`;
  const controller = known(
    { DELAY_MS: 1500, PORT: new URL(url).port, FINALIZER: 'example.com/hold' },
    { metrics: url },
  );
  const file = saved(
    { objects: widgets(0) },
    controller,
    [
      {
        name: 'load',
        grow: { group: 'widget', counts: [10, 30, 500], until: 'objects.widgets.example.com.created > 10' },
      },
      { name: 'again', restart: 'known' },
    ],
    { track: READY, expect: ['steps.load.stoppedAt == 30', 'processes.known.requests.patch == 30'] },
  );
  const patchesBefore = await requestCount('verb="PATCH"', 'resource="widgets"');
  const { metrics, growth, costliestRequests, series } = await play(file);

  const { requests, restarts, metrics: own, memoryBytes } = metrics.processes.known;
  expect(requests).toMatchObject({ total: 34, patch: 30, list: 2, watch: 2, get: 0 });
  expect(restarts).toBe(1);
  expect(own).toMatchObject({
    widgets_total: 30,
    controller_runtime_reconcile_time_seconds: { count: 30, p50: 0.3, p99: 0.496 },
  });
  expect(memoryBytes.end / own.process_resident_memory_bytes.end).toBeCloseTo(1, 1);
  expect(costliestRequests).toContainEqual(
    expect.objectContaining({ verb: 'patch', resource: 'widgets.example.com', count: 30 }),
  );
  expect(series.memoryBytes.known.length).toBeGreaterThan(2);

  const tracked = metrics.objects['widgets.example.com'];
  expect(tracked).toMatchObject({ created: 30, ready: 30, readySeconds: { count: 30, never: 0 } });
  expect(tracked.readySeconds.p50).toBeGreaterThan(1.2);
  expect(tracked.readySeconds.max).toBeLessThan(
    metrics.steps['load/30'].seconds + metrics.steps['load/10'].seconds,
  );
  expect(Object.keys(metrics.steps)).toEqual(['load/10', 'load/30', 'load', 'again']);
  expect(metrics.steps['load/30'].processes.known).toMatchObject({ requests: { total: 20 }, restarts: 0 });
  expect(metrics.steps.again).toMatchObject({ processes: { known: { requests: { total: 4 } } } });
  expect(metrics.steps.again.restartPeakBytes).toBe(metrics.steps.again.processes.known.memoryBytes.end);
  expect(growth).toMatchObject({
    kind: 'Widget',
    limitBytes: 200 * 2 ** 20,
    points: [{ count: 10, requests: 10, restartSeconds: null }, { count: 30 }],
  });

  // The clean-up needed the controller for its finalizers, which took as many patches again.
  expect(await requestCount('verb="PATCH"', 'resource="widgets"')).toBeGreaterThanOrEqual(patchesBefore + 60);
  expect(metrics.api.patch.count).toBeGreaterThanOrEqual(30);
  expect(metrics.steps.again.api.patch.count).toBeLessThan(30);
  expect(metrics.etcd.sizeBytes).toBeGreaterThan(100_000);
  expect(Object.keys(metrics.processes)).toEqual([
    'known',
    'etcd',
    'kube-apiserver',
    'kube-controller-manager',
    'run',
  ]);
});

describe('webhooks', () => {
  const withWebhooks = (containerPort) =>
    saveAll(
      'hooked.yaml',
      ...manifestOf(undefined, { ports: [{ name: 'hooks', containerPort }] }),
      ...WEBHOOK_OBJECTS,
      {
        apiVersion: 'cert-manager.io/v1',
        kind: 'Certificate',
        metadata: { name: 'hooks' },
      },
    );
  const look = {
    run: [
      'sh',
      '-c',
      'kubectl get widgets -o json > seen.json; kubectl get deployments -A -o name > deployments',
    ],
  };
  const admitted = () =>
    JSON.parse(readFileSync(inHome('seen.json'), 'utf8')).items.map(
      ({ metadata }) => metadata.labels.admitted,
    );

  test('go to the port that the manifest names, and the Deployment is not applied', async () => {
    const port = await getPort();
    const file = saved(
      { objects: widgets(2) },
      known({ WEBHOOK_PORT: port }, { install: withWebhooks(port) }),
      [look],
    );
    const { exitCode, stderr } = await outcome(['play', '-f', file]);
    expect([exitCode, stderr]).toEqual([
      0,
      expect.stringContaining('not applied, since nothing would serve them: Certificate'),
    ]);
    expect(admitted()).toEqual(['mutate-widget', 'mutate-widget']);
    expect(readFileSync(inHome('deployments'), 'utf8')).toBe('');
  });

  test('go to a given port, with a certificate in a given folder that is then removed', async () => {
    const webhook = { port: await getPort(), certDir: 'certs/hooks' };
    const controller = known(
      { WEBHOOK_PORT: webhook.port, CERT_DIR: webhook.certDir },
      { install: withWebhooks(1), webhook },
    );
    await play(saved({ objects: widgets(1) }, controller, [look]));
    expect([admitted(), existsSync(inHome('certs'))]).toEqual([['mutate-widget'], false]);
  });

  test('are taken out of what is kept, and so are conversions', async () => {
    const port = await getPort();
    const webhook = {
      conversionReviewVersions: ['v1'],
      clientConfig: { service: { name: 'hooks', namespace: 'known-system' } },
    };
    const crd = { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, conversion: { strategy: 'Webhook', webhook } } };
    const controller = known(
      { WEBHOOK_PORT: port },
      {
        install: saveAll('converting.yaml', crd, ...manifestOf().slice(1), ...WEBHOOK_OBJECTS),
        webhook: { port },
      },
    );
    await play(
      saved({}, controller, [{ run: ['sh', '-c', `kubectl get crd -o json | grep -q 127.0.0.1:${port}`] }]),
      { keep: true },
    );
    expect(
      (await api('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com')).spec
        .conversion,
    ).toEqual({ strategy: 'None' });
    await output('delete --name shop-install --prerequisites');
  });

  test('can be left out', async () => {
    await play(
      saved({ objects: widgets(1) }, known({}, { install: withWebhooks(1), webhook: false }), [look]),
    );
    expect(admitted()).toEqual([undefined]);
  });
});

describe('a controller that fails', () => {
  test.each([
    ['exit', /^in the step pod\/10, known crashed with exit code 7$/],
    [
      'killed',
      /, known was killed at \d+ MiB by SIGKILL, which is how the system ends a program when memory runs out$/,
    ],
    ['heap', /, known ran out of memory at \d+ MiB$/],
  ])('by %s ends the play with the cause, its last lines and the figures so far', async (DEATH, cause) => {
    const env = { DIE_AT: 8, DEATH, CHILD: MARK, NODE_OPTIONS: '--max-old-space-size=32' };
    const file = saved({ nodes: NODES, pods: PODS }, known(env), [
      { grow: { group: 'pod', counts: [2, 10] } },
    ]);
    const { exitCode, stopped, stderr, growth, metrics } = await outcome(['play', '-f', file]);
    expect([exitCode, stopped]).toEqual([1, expect.stringMatching(cause)]);
    expect(stderr).toMatch(
      DEATH === 'heap'
        ? /the last output of known:.*heap/s
        : /the last output of known:\s+my last words, at 8 pods/,
    );
    expect(growth.points.map(({ count }) => count)).toEqual([2]);
    expect(metrics.processes.known.memoryBytes).toMatchObject({ peak: expect.any(Number), end: null });
  });

  test('at a restart keeps the size that it had reached', async () => {
    const run = [
      'sh',
      '-c',
      '[ -e started ] && exit 9; touch started; exec "$@"',
      'sh',
      ...KNOWN_CONTROLLER,
      MARK,
    ];
    const steps = [{ grow: { group: 'pod', counts: [2], restart: 'known' } }];
    expect(
      await outcome(['play', '-f', saved({ nodes: NODES, pods: PODS }, known({}, { run }), steps)]),
    ).toMatchObject({
      stopped: 'in the step pod/2/restart, known crashed with exit code 9',
      growth: { points: [{ count: 2, restartPeakBytes: null }] },
    });
  });

  test('before the recording, or after it, fails the play too', async () => {
    const fleet = { nodes: NODES, pods: [{ ...PODS[0], count: 3 }] };
    await expect(play(saved(fleet, known({ DIE_AT: 3 }), []))).rejects.toThrow(
      /^known crashed with exit code 7. Until then, known had used at most \d+ MiB of memory, .* of CPU, 4 requests$/,
    );
    await expect(play(saved(fleet, known({ DEATH: 'deletion' }), []))).rejects.toThrow(
      'in the clean-up, known crashed with exit code 8',
    );
  });

  test('for want of a permission ends it with the request that was refused', async () => {
    const install = saveAll('narrow.yaml', ...manifestOf(['widgets']));
    const { exitCode, error } = await outcome([
      'play',
      '-f',
      saved({}, known({}, { install }), [{ wait: '1m' }]),
    ]);
    expect([exitCode, error.message]).toEqual([
      1,
      expect.stringContaining(
        'known may not list pods. Grant that to the ServiceAccount "known" in its manifest',
      ),
    ]);
  });

  test('does so on a cluster that is not local too, where it has a token and its requests are not counted', async () => {
    const { kubeconfig } = await startProxy(({ pass }) => pass());
    const { metrics } = await play(
      saved({ objects: widgets(2) }, known(), [{ wait: 'ready' }], { track: READY }),
      { kubeconfig },
    );
    expect(metrics.processes).toEqual({
      known: { memoryBytes: expect.anything(), cpuSeconds: expect.any(Number), restarts: 0 },
    });
    const install = saveAll('narrow.yaml', ...manifestOf(['widgets']));
    await expect(play(saved({}, known({}, { install }), [{ wait: '1m' }]), { kubeconfig })).rejects.toThrow(
      'known may not list pods',
    );
  });

  test('to become ready says what it was waited for', async () => {
    const ready = `http://me:secret@127.0.0.1:${await getPort()}/readyz`;
    const idle = {
      name: 'idle',
      run: ['sh', '-c', `echo "home is $HOME, and $(KUBECONFIG)"; sleep 600; : ${MARK}`],
    };
    const failureOf = (controller) =>
      outcome(['play', '--timeout=2s', '-f', saved({}, controller, [{ wait: '1s' }])]);

    const silent = await failureOf(idle);
    expect(silent.error.message).toContain(
      'idle was not ready after 2s: it has made no request to the API server',
    );
    const [, home, kubeconfig] = /home is (\S+), and (\S+)/.exec(silent.stderr);
    expect([home === inHome(), kubeconfig, existsSync(home)]).toEqual([false, `${home}/.kube/config`, false]);
    const deaf = await failureOf({ ...idle, ready });
    expect(deaf.error.message).toMatch(
      /^idle was not ready after 2s: http:..127.0.0.1:\d+.readyz: ECONNREFUSED/,
    );
    expect(deaf.stderr).not.toContain('secret');
  });

  test('to mark its objects names them, and counts them as never ready', async () => {
    save('ignored.json', { ...WIDGET, spec: { isIgnored: true } });
    const objects = widgets(0, { template: 'ignored.json', readyWhen: 'condition=Ready' });
    const file = saved({ objects }, known(), [scale('widget', 3), { wait: 'ready', timeout: '1s' }]);
    const { stopped, metrics } = await outcome(['play', '-f', file]);
    expect(stopped).toMatch(/timed out.*3 Widgets.*it has no condition Ready/);
    expect(metrics.objects['widgets.example.com']).toMatchObject({
      created: 3,
      ready: 0,
      readySeconds: { never: 3, p99: null },
    });
  });
});

test("restarts at the same time take turns, and a manifest's own resources go while the controller can release them", async () => {
  const install = saveAll('own.yaml', ...manifestOf(), { ...WIDGET, metadata: { name: 'own' } });
  const steps = [{ together: [{ restart: 'known' }, { restart: 'known' }] }];
  const { metrics } = await play(saved({}, known({ FINALIZER: 'example.com/hold' }, { install }), steps));
  expect(metrics.processes.known).toMatchObject({ restarts: 2, requests: { total: 8 } });
});

test.each(['SIGINT', 'SIGKILL'])('nothing of a controller is left when the play gets %s', async (signal) => {
  const run = ['sh', '-c', `"$@"; true`, 'sh', ...KNOWN_CONTROLLER, MARK];
  const controller = { name: 'known', run, env: { CHILD: MARK }, writeKubeconfig: 'written/kubeconfig' };
  const child = fakeNodes([
    'play',
    '-f',
    saved({}, controller, [{ run: ['echo', 'playing'] }, { wait: '5m' }]),
  ]);
  await said(child, /playing/);
  expect([processesWith(MARK).length, existsSync(inHome('written/kubeconfig'))]).toEqual([3, true]);
  save('written/other', 'not ours');
  child.kill(signal);
  await child;
  await expect.poll(() => [processesWith(MARK), readdirSync(inHome('written'))]).toEqual([[], ['other']]);
  rmSync(inHome('written'), { recursive: true });
});

test("a Go program's heap is saved at each size, and its CPU profile for each named step", async () => {
  const base = `127.0.0.1:${await getPort()}`;
  const { path } = await findBinary('prometheus', {}, {});
  const run = [
    path,
    `--config.file=${save('empty.yaml', '{}')}`,
    `--web.listen-address=${base}`,
    `--storage.tsdb.path=${MARK}`,
  ];
  const controller = {
    name: 'go',
    run,
    ready: `${base}/-/ready`,
    metrics: `${base}/metrics`,
    pprof: `${base}/debug/pprof`,
  };
  const steps = [{ grow: { group: 'pod', counts: [1], restart: 'go' } }, { name: 'rest', wait: '100ms' }];
  const { metrics } = await play(saved({ nodes: NODES, pods: PODS }, controller, steps));

  const kindOf = (file) =>
    /inuse_space|nanoseconds/.exec(gunzipSync(readFileSync(inHome('profiles', file))).toString())[0];
  expect(readdirSync(inHome('profiles')).map((file) => `${file} ${kindOf(file)}`)).toEqual([
    'go-pod-1-restart.cpu.pprof nanoseconds',
    'go-pod-1.cpu.pprof nanoseconds',
    'go-pod-1.heap.pprof inuse_space',
    'go-rest.cpu.pprof nanoseconds',
  ]);
  expect(metrics.processes.go.metrics.go_goroutines.peak).toBeGreaterThan(5);
});

describe('beside a controller that was started by hand', () => {
  /** Defines Widgets, and starts the controller. Returns the URL of its metrics. */
  async function startByHand() {
    const crd = ['-f', saveFleet('crd', { manifests: saveAll('crd.yaml', WIDGET_CRD) })];
    await output(['create', ...crd]);
    const PORT = String(await getPort());
    const KUBECONFIG = save(
      'admin.json',
      (await execa('kubectl', ['config', 'view', '--raw', '-o', 'json'])).stdout,
    );
    const child = execa(KNOWN_CONTROLLER[0], KNOWN_CONTROLLER.slice(1), {
      env: { PORT, KUBECONFIG, DELAY_MS: '500' },
      reject: false,
    });
    const url = `http://127.0.0.1:${PORT}/metrics`;
    await expect.poll(() => fetch(url).then(({ ok }) => ok)).toBe(true);
    onTestFinished(() => void child.kill());
    const stop = async () => {
      child.kill();
      await once(child, 'exit');
      await output(['delete', '--name', 'made']);
      await output(['delete', ...crd, '--prerequisites']);
    };
    return { url, stop };
  }
  const made = (template = 'widget.json') => [
    '-f',
    saveFleet('made', { objects: widgets(4, { template, readyWhen: 'condition=Ready' }) }),
  ];

  test('record scrapes it by URL and through its pod, while create --wait waits for readyWhen', async () => {
    const { url, stop } = await startByHand();
    // The API server does not proxy to loopback, where the controller is.
    const { kubeconfig } = await startProxy(async ({ url: path, response, pass }) =>
      path === '/api/v1/namespaces/ops/pods/known-0:8080/proxy/metrics'
        ? response.end(await (await fetch(url)).text())
        : pass(),
    );
    const during = async () => {
      await output(['create', '--wait', ...made()]);
      expect((await membersOf('made', 'example.com/v1/widgets')).filter(({ status }) => status)).toHaveLength(
        4,
      );
    };
    const scrape = [`direct=${url}`, 'pod=pod/ops/known-0:8080'];
    const { metrics } = await record({ kubeconfig, scrape, track: 'widgets:condition=Ready', during });
    for (const name of ['direct', 'pod']) {
      expect(metrics.processes[name]).toMatchObject({ restarts: 0, metrics: { widgets_total: 4 } });
      expect(metrics.processes[name].memoryBytes.peak).toBeGreaterThan(20e6);
    }
    expect(metrics.objects.widgets).toMatchObject({ created: 4, ready: 4 });

    await expect(record({ forMs: 1, track: 'widgts.example.com:condition=Ready' })).rejects.toThrow(
      'Did you mean "widgets.example.com"?',
    );
    await expect(
      record({ forMs: 1, track: READY, expect: 'objects.widgets.example.com.readySeconds.never == 0' }),
    ).rejects.toThrow('found no value');
    await expect(
      play(saved({}, known({}, { metrics: url, install: undefined }), [{ wait: '1s' }])),
    ).rejects.toThrow('another program listens on');
    await expect(
      record({ scrape: `dying=${url}`, expect: 'processes.dying.restarts == 0', during: stop }),
    ).rejects.toThrow('the metrics of dying could not be read at the end');
    await expect(record({ forMs: 1, scrape: `gone=${url}` })).rejects.toThrow(
      /cannot read the metrics of gone: .*ECONNREFUSED/,
    );
  });

  test('bench times readyWhen, and create --wait fails for objects that never get there', async () => {
    const { stop } = await startByHand();
    const { points } = await json(['bench', '--wait', '--repeat=1', '--warm-up=0', ...made()]);
    expect(points[0].runs[0].find(({ phase }) => phase === 'ready')).toMatchObject({
      kind: 'Widget',
      objects: 4,
    });
    const ignored = save('ignored.json', { ...WIDGET, spec: { isIgnored: true } });
    expect(await outcome(['create', '--wait', '--timeout=1s', ...made(ignored)])).toMatchObject({
      exitCode: 1,
      notReady: [{ kind: 'Widget', count: 4, cause: 'it has no condition Ready' }],
    });
    await stop();
  });
});

test.each(['6Ki', '10Ki', '54Ki'])(
  'nodes and pods with a size of %s are stored with about that size',
  async (size) => {
    const sidecars = save('sidecars.json', {
      apiVersion: 'v1',
      kind: 'Pod',
      spec: {
        automountServiceAccountToken: false,
        containers: ['a', 'b'].map((name) => ({ name, image: name, env: [{ name: 'OWN', value: name }] })),
      },
    });
    const pods = [
      { ...PODS[0], count: 1, size },
      ...(size === '6Ki' ? [] : [{ ...PODS[0], name: 'two', count: 1, size, template: sidecars }]),
    ];
    const config = [
      '-f',
      saveFleet('sized', { nodes: [{ name: 'node', count: 1, size, zones: 'a' }], pods }),
    ];
    await output(['create', '--wait', ...config]);
    const stored = [...(await membersOf('sized')), ...(await membersOf('sized', 'pods'))];
    expect(await json(['apply', ...config])).toMatchObject({ unchanged: stored.length });
    await output(['delete', ...config]);
    const misses = stored.map((object) => JSON.stringify(object).length - 1024 * parseInt(size));
    expect(Math.max(...misses.map(Math.abs)), String(misses)).toBeLessThan(
      0.02 * 1024 * parseInt(size) + 300,
    );
  },
);
