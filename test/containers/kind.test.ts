import { existsSync, readFileSync } from 'node:fs';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { KUBERNETES_VERSION } from '../../src/api/versions.js';
import { networkName } from '../../src/cluster/runtime/addresses.js';
import { installFromCondaForge } from '../support/binaries.js';
import { command, json, outcome, output } from '../support/cli.js';
import { inHome, save, saveFleet } from '../support/files.js';
import { BASE_IMAGE, ENGINE } from './images.js';
import { importNodeImage, NODE_IMAGE_PREFIX, POD_IMAGE } from './kind-image.js';

const USERS_KUBECONFIG = '# the user keeps this\n';
const engine = async (...args) => (await execa(ENGINE, args)).stdout;
const kindNodes = () => engine('ps', '--all', '--filter=label=io.x-k8s.kind.cluster', '--format={{.Names}}');
const kubectl = async (...args) =>
  (await execa('kubectl', [`--kubeconfig=${inHome('.fake-nodes/clusters/default/kubeconfig')}`, ...args]))
    .stdout;
const items = async (...args) => JSON.parse(await kubectl('get', '-o=json', ...args)).items;

let kindBinary;
const config = (options = {}) =>
  save('kind.json', {
    kind: 'KwokctlConfiguration',
    options: {
      runtime: ENGINE === 'docker' ? 'kind' : `kind-${ENGINE}`,
      kindBinary,
      kindNodeImagePrefix: NODE_IMAGE_PREFIX,
      ...options,
    },
    // The image has an etcd that is too old for streaming lists.
    componentsPatches: [
      { name: 'kube-apiserver', extraArgs: [{ key: 'feature-gates', value: 'WatchList=false' }] },
    ],
  });

beforeAll(async () => {
  kindBinary = `${await installFromCondaForge('kind', 'kubernetes-kind=0.31.0')}/kind`;
  save('.kube/config', USERS_KUBECONFIG);
  await importNodeImage();
}, 300_000);

test(
  'a real pod runs beside 1,000 fake nodes, and all come back after stop and up',
  { timeout: 600_000 },
  async () => {
    onTestFinished(() => output('cluster down'));
    const fleet = saveFleet('fake', {
      nodes: [{ name: 'node', count: 1000, podCIDR: '10.128.0.0/14', internalIP: '198.18.0.0/16' }],
      pods: [{ name: 'pod', count: 100 }],
    });
    await output(['create', '--local', '--wait', '-f', config(), '-f', fleet]);
    const status = await json('cluster status');
    expect(status).toMatchObject({ running: true, behind: [], kindCluster: networkName('default') });
    expect(await engine('ps', '--filter=label=io.x-k8s.kind.cluster', '--format={{.Ports}}')).toMatch(
      /^127\.0\.0\.1:\d+->6443.tcp$/,
    );

    const serve = 'echo "$HOSTNAME" > /index.html; echo serving; exec httpd -f -h /';
    await kubectl('run', 'real', `--image=${POD_IMAGE}`, '--command', '--', 'sh', '-c', serve);
    const fetchFromPod = async () => {
      const [
        {
          status: { podIP },
        },
      ] = await items('pods', '-l', 'run=real');
      return (
        podIP &&
        kubectl(
          'exec',
          '-n',
          'kube-system',
          `etcd-${status.kindCluster}-control-plane`,
          '--',
          'wget',
          '-qO-',
          `http://${podIP}/`,
        )
      );
    };
    await expect.poll(fetchFromPod).toBe('real');
    expect(await kubectl('logs', 'real')).toBe('serving');

    // Nothing of kind's own is on a fake node, and a fake node gets neither its addresses nor a call from the API server.
    const hosts = new Set((await items('pods', '-n', 'kube-system')).map(({ spec }) => spec.nodeName));
    expect([...hosts]).toEqual([`${status.kindCluster}-control-plane`]);
    await output('create --local --name plain --count 1 --pods 1 --wait');
    expect((await items('nodes', '-l', 'fake-nodes/fleet=plain'))[0].spec.podCIDR).toBeUndefined();
    expect(await kubectl('get', 'pods', '-n', 'kube-system', '-o=json')).toContain(
      '"--kubelet-preferred-address-types=Hostname"',
    );
    await expect(kubectl('logs', 'plain-pod-000000')).rejects.toThrow('no preferred addresses found');
    const clashing = saveFleet('clash', { nodes: [{ name: 'node', podCIDR: '10.244.0.0/16' }] });
    expect((await command(['create', '--local', '-f', clashing])).stderr).toContain('overlaps');

    for (const [refused, reason] of [
      ['create --local --direct --name other --count 1', 'its etcd is inside the node'],
      ['cluster save saved.gz', 'cannot be saved or restored'],
      ['cluster up --with load-balancer', 'would route the made-up addresses'],
      ['cluster up --manage-all-nodes', 'would take over its real node'],
      ['cluster up --node-lease-duration-seconds 5', 'first run "fake-nodes cluster down"'],
      ['cluster up --kube-version 1.33.4', 'first run "fake-nodes cluster down"'],
      ['cluster up --no-scheduler', 'need the scheduler'],
      ['cluster up --cidr 10.244.0.0/16', 'from which real pods get their addresses'],
    ])
      expect(await command(refused), refused).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining(reason),
      });

    await output(`cluster up --kube-version ${KUBERNETES_VERSION}`);

    // An engine that has been pointed elsewhere lists no container.
    save(`elsewhere/${ENGINE}`, '#!/bin/sh\n', 0o755);
    const env = { PATH: `${inHome('elsewhere')}:${process.env.PATH}` };
    for (const verb of ['stop', 'down'])
      expect(await command(['cluster', verb], { env })).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('does not list it'),
      });

    expect(await output('cluster logs kube-controller-manager')).toMatch(/^I\d{4} .*is disabled.*ttl/m);
    await output('cluster stop');
    expect([
      (await outcome('cluster status')).running,
      await engine('ps', '-q', '--filter=label=io.x-k8s.kind.cluster'),
    ]).toEqual([false, '']);
    expect(await output('cluster logs etcd')).toContain('etcd Version: 3.4.16');
    await output('cluster up');
    await expect.poll(fetchFromPod).toBe('real');
    expect((await json('status --local --name fake')).fleets).toMatchObject([
      { ready: 1000, pods: { Running: 100 } },
    ]);

    await output('cluster down');
    expect([await kindNodes(), readFileSync(inHome('.kube/config'), 'utf8')]).toEqual(['', USERS_KUBECONFIG]);
  },
);

test("kind's failure is given in its words, without the proxy's password, and nothing is left", async () => {
  const env = { HTTPS_PROXY: 'http://me:secret@127.0.0.1:1' };
  const { exitCode, stderr } = await command(['cluster', 'up', '-f', config({ kindNodeImage: BASE_IMAGE })], {
    env,
  });
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/kind could not create the cluster:\nERROR: .*HTTPS_PROXY=http:..127/),
  ]);
  expect([
    stderr.includes('secret'),
    await kindNodes(),
    existsSync(inHome('.fake-nodes/clusters/default')),
  ]).toEqual([false, '', false]);
});

test("someone else's kind cluster of the same name is left alone", async () => {
  const label = `--label=io.x-k8s.kind.cluster=${networkName('default')}`;
  await engine('create', '--name=theirs', label, BASE_IMAGE, 'node');
  onTestFinished(() => engine('rm', 'theirs'));
  expect((await command(['cluster', 'up', '-f', config()])).stderr).toContain('which this one did not make');

  // This cluster's own node has been deleted, and the name used again.
  const kind = { name: networkName('default'), engine: ENGINE, container: 'f'.repeat(64), version: '1.34.3' };
  const settings = { kwok: {}, kwokctl: { runtime: 'kind', kindBinary }, componentsPatches: [] };
  const workdir = inHome('.fake-nodes/clusters/default');
  save('.fake-nodes/clusters/default/cluster.json', {
    version: 1,
    name: 'default',
    workdir,
    settings,
    ports: {},
    processes: {},
    kind,
  });
  expect((await command('cluster up')).stderr).toContain('is gone from');
  await output('cluster down');
  expect(await kindNodes()).toBe('theirs');
});
