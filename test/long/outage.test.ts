// These take as long as a real outage. Each has a cluster of its own, so that they can wait side by side.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { stopDaemon } from '../../src/cluster/components/daemon.js';
import { clusterFolder } from '../../src/cluster/paths.js';
import { clusterNames, readState } from '../../src/cluster/state.js';
import { fakeNodes, json, kubectl, outcome, output } from '../support/cli.js';
import { fleetDocument, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';
import { deployment, podSpec } from '../support/workloads.js';

afterAll(() => Promise.all(clusterNames().map((name) => fakeNodes(`cluster down --cluster ${name}`))));

const tolerating = (taint, tolerationSeconds) =>
  podSpec('1', {
    tolerations: [
      { key: `node.kubernetes.io/${taint}`, operator: 'Exists', effect: 'NoExecute', tolerationSeconds },
    ],
  });
const kubeconfigOf = (cluster) => `${clusterFolder(cluster)}/kubeconfig`;
const look = async (cluster, what) =>
  JSON.parse(await kubectl(`--kubeconfig ${kubeconfigOf(cluster)} get ${what} -o json`));

/** What becomes of a node and its pod from now on: the seconds until it is found dead and the pod evicted, and how both then look. */
async function follow(cluster, nodeName) {
  const started = performance.now();
  const seconds = {};
  for (;;) {
    const node = await look(cluster, `node ${nodeName}`);
    const [pod] = (await look(cluster, `pods --field-selector spec.nodeName=${nodeName}`)).items;
    const now = (performance.now() - started) / 1000;
    if (node.status.conditions.some(({ status }) => status === 'Unknown')) seconds.unknown ??= now;
    if (!pod.metadata.deletionTimestamp) {
      await sleep(1000);
      continue;
    }
    const state = {
      conditions: node.status.conditions
        .map(({ type, status, reason, message }) => [type, status, reason, message])
        .sort(),
      taints: node.spec.taints.map(({ key, effect }) => `${key}:${effect}`).sort(),
      pod: [
        pod.status.phase,
        ...['Ready', 'DisruptionTarget'].map(
          (type) => pod.status.conditions.find((each) => each.type === type).status,
        ),
      ],
    };
    return { ...seconds, evicted: now, state };
  }
}

test.concurrent(
  'fail does what Kubernetes does to a node whose lease really stops',
  async () => {
    const manifests = saveAll('brief.yaml', deployment('web', 1, tolerating('unreachable', 2)));
    const dying = saveFleet('dying', { nodes: [{ name: 'n' }], manifests });
    const living = saveFleet('living', { nodes: [{ name: 'n', zones: 'elsewhere' }] });
    // The reference has the leases and the grace period of a real cluster, and a kubelet for each node.
    const production = saveAll(
      'production.yaml',
      { kind: 'KwokConfiguration', options: { nodeLeaseDurationSeconds: 40 } },
      {
        kind: 'KwokctlConfiguration',
        componentsPatches: [
          {
            name: 'kube-controller-manager',
            extraArgs: [{ key: 'node-monitor-grace-period', value: '50s' }],
          },
        ],
      },
    );
    await output(['cluster', 'up', '--cluster=real', '-f', production]);
    await stopDaemon(readState('real').processes.run, 0);
    const kubelets = ['dying', 'living'].map((name) =>
      fakeNodes(['run', '--name', name, '--kubeconfig', kubeconfigOf('real')]),
    );
    try {
      for (const file of [dying, living]) {
        await output(['create', '--kubeconfig', kubeconfigOf('real'), '-f', file, '--wait']);
        await output(['create', '--cluster=ours', '-f', file, '--wait']);
      }
      kubelets[0].kill('SIGKILL');
      await output('fail --cluster ours --name dying --count 1');
      const [real, ours] = await Promise.all(
        ['real', 'ours'].map((cluster) => follow(cluster, 'dying-n-000000')),
      );

      expect(ours.state).toEqual(real.state);
      expect(real.state.taints).toContain('node.kubernetes.io/unreachable:NoExecute');
      // The last renewal is up to 10 s old, and the controller manager looks every 5 s.
      for (const moment of ['unknown', 'evicted'])
        expect(Math.abs(ours[moment] - real[moment])).toBeLessThan(20);
      expect(ours.unknown).toBeGreaterThan(48);
    } finally {
      for (const kubelet of kubelets) kubelet.kill();
    }
  },
  400_000,
);

test.concurrent(
  'a short toleration for another taint does not help: 50 s to notice, and 300 s to evict',
  async () => {
    const manifests = saveAll('other.yaml', deployment('web', 4, tolerating('not-ready', 1)));
    const file = saveAll(
      'outage.yaml',
      fleetDocument('zonal', { nodes: [{ name: 'n', count: 4, zones: ['a', 'b'] }], manifests }),
      scenarioDocument([{ fail: { zone: 'a' } }, { wait: 'ready' }]),
    );
    const { minReady, secondsBelow } = (await json(['play', '--cluster=slow', '-f', file])).metrics.workloads[
      'default/web'
    ];
    expect(minReady).toBe(2);
    // The second node of the zone is tainted up to 10 s after the first.
    expect(secondsBelow).toBeGreaterThan(350);
    expect(secondsBelow).toBeLessThan(400);
  },
  600_000,
);

test.concurrent(
  'Kubernetes keeps its pace and its brake, unless a quick outage is asked for',
  async () => {
    const manifests = save('paced-web.json', deployment('web', 8, tolerating('unreachable', 0)));
    const file = saveFleet('paced', { nodes: [{ name: 'n', count: 8, zones: ['a', 'b'] }], manifests });
    const create = () => output(['create', '--cluster=paced', '-f', file, '--wait']);
    await create();
    const fail = (flags) => outcome(`fail --cluster paced --zone a --detect 0s --wait ${flags}`);

    // Three of a small zone's four nodes look like a network fault, so Kubernetes evicts nothing, or nothing after the first.
    const braked = await fail('--count 3 --timeout 40s');
    expect(braked).toMatchObject({ exitCode: 1, stopped: expect.stringContaining('slows down or stops') });
    expect(braked.pods.waiting).toBeGreaterThan(0);

    await output('recover --cluster paced');
    await output('delete --cluster paced --name paced');
    await create();
    const paced = await fail('--percent 100');
    expect(paced.pods).toMatchObject({ displaced: 4, replaced: 4 });
    expect(paced.pods.seconds.all).toBeGreaterThan(25);

    await output('recover --cluster paced');
    const quick = await outcome('fail --cluster paced --zone b --count 3 --detect 0s --taint-at-once --wait');
    expect(quick.pods).toMatchObject({ waiting: 0, replaced: quick.pods.displaced });
    expect(quick.pods.displaced).toBeGreaterThan(0);
  },
  400_000,
);
