import { expect, test } from 'vitest';
import { tolerates } from '../../src/api/placement.js';
import { versionHas } from '../../src/api/versions.js';
import { sourcesOf } from '../../src/cluster/binaries/sources.js';
import { costlyGatesOf, gateForEtcd } from '../../src/cluster/versions.js';
import { declaredFeaturesFor } from '../../src/fleet/node/registration.js';
import { nextNodeStep } from '../../src/kubelet/node/node-controller.js';
import { json } from '../support/cli.js';
import { saveFleet } from '../support/files.js';

const FEATURES = [
  'ExtendWebSocketsToKubelet',
  'InPlacePodLevelResourcesVerticalScaling',
  'InPlacePodVerticalScalingInitContainers',
  'RestartAllContainersOnContainerExits',
];

test.each([
  ['1.29.4', []],
  ['1.31.4', ['ContextualLogging']],
  ['1.33.4', ['WatchList', 'ContextualLogging']],
  ['1.34.3', ['WatchList', 'DetectCacheInconsistency', 'SizeBasedListCostEstimate', 'ContextualLogging']],
  [
    '1.36.0-rc.1',
    ['WatchList', 'DetectCacheInconsistency', 'SizeBasedListCostEstimate', 'ContextualLogging'],
  ],
  ['1.37.3', ['WatchList']],
  ['1.38.0', []],
  [undefined, []],
])('Kubernetes %s on an old etcd is given only gates that it is known to have', (kubeVersion, gates) => {
  const versions = { kubeVersion, etcdVersion: '3.4.16' };
  const given = [
    gateForEtcd(versions),
    costlyGatesOf('kube-apiserver', versions),
    costlyGatesOf('kube-scheduler', versions),
  ];
  expect(given.join().match(/\w+(?==false)/g) ?? []).toEqual(gates);
});

test('a server that was built from source, and gives no version, is taken to mark disrupted pods', () => {
  const versions = ['v1.25.3', 'v1.26.0', 'v0.0.0-master+1234'];
  expect(versions.map((version) => versionHas(version, 'noDisruptionConditions'))).toEqual([
    true,
    false,
    false,
  ]);
});

test("from 1.35 conda-forge's old etcd is taken only if it is asked for", () => {
  const etcdsFor = (options) =>
    sourcesOf('etcd', options, { platform: 'linux', arch: 'x64' }).map(({ version }) => version);
  expect(etcdsFor({ kubeVersion: '1.34.3' })).toEqual(['3.5.21', '3.4.16']);
  expect(etcdsFor({ kubeVersion: '1.35.0' })).toEqual(['3.5.21']);
  expect(etcdsFor({ kubeVersion: '1.35.0', etcdVersion: '3.4.16' })[0]).toBe('3.4.16');
});

test.each([
  ['v1.35.8', {}, undefined],
  ['v1.36.1-eks-1234', {}, FEATURES],
  ['v1.37.0', { nodeInfo: { kubeletVersion: 'fake' } }, FEATURES],
  ['v1.37.0', { nodeInfo: { kubeletVersion: 'v1.35.2' } }, undefined],
  ['v1.34.3', { nodeInfo: { kubeletVersion: 'v1.37.0' } }, undefined],
  ['v1.37.0', { declaredFeatures: [] }, undefined],
])('on a server of %s, a node with the status %j declares %j', (server, status, features) => {
  expect(declaredFeaturesFor(status, server).declaredFeatures).toEqual(features);
});

test('run declares the features of a node that kubectl has created, once', () => {
  const sizes = { capacity: {}, allocatable: {}, conditions: [{ type: 'Ready', status: 'True' }] };
  const stepFor = (status) =>
    nextNodeStep(
      { metadata: { name: 'a' }, status: { ...sizes, ...status } },
      { status: {}, kubeletVersion: 'v1.36.1+fake' },
      0,
    );
  const nodeInfo = { kubeletVersion: 'fake' };
  expect(stepFor({ nodeInfo }).patch).toEqual({ status: { declaredFeatures: FEATURES } });
  expect(stepFor({ nodeInfo, declaredFeatures: FEATURES })).toBeUndefined();
  expect(stepFor({ nodeInfo: { kubeletVersion: 'v1.36.1+fake' } })).toBeUndefined();
});

test.each([
  ['Gt', '900', '950', true],
  ['Gt', '950', '950', false],
  ['Gt', '90', '100', true],
  ['Lt', '900', '950', false],
  ['Lt', '0', '-1', true],
  ['Lt', '', '-1', false],
  ['Gt', '1', 'high', false],
])('a toleration of %s %j and a taint of %j: %s', (operator, value, tainted, isTolerated) => {
  expect(
    tolerates({ key: 'sla', operator, value }, { key: 'sla', value: tainted, effect: 'NoSchedule' }),
  ).toBe(isTolerated);
});

test('GKE 1.37 reserves at most 15Mi for each pod and 500Mi', async () => {
  const group = { provider: 'gke', capacity: { cpu: 16, memory: '64000Mi' } };
  const nodes = ['v1.36.3', 'v1.37.0'].map((kubeletVersion, n) => ({
    name: `n${n}`,
    kubeletVersion,
    ...group,
  }));
  const { items } = await json(['render', '-f', saveFleet('gke', { nodes })]);
  // Up to 1.36: 1,000 + 800 + 800 + 6% of 48,000. Each node also keeps 100Mi free.
  expect(items.map(({ status }) => status.allocatable.memory)).toEqual([
    `${64_000 - 5480 - 100}Mi`,
    `${64_000 - 2150 - 100}Mi`,
  ]);
});
