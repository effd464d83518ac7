import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { simulate } from '../../src/index.js';
import { api, inCluster, membersOf } from '../support/api.js';
import { fakeNodes, json, kubectl, outcome, output } from '../support/cli.js';
import { kill } from '../support/cluster.js';
import { fleetDocument, inHome, saveAll, scenarioDocument } from '../support/files.js';
import { REMOVE_POD, stageDocument, START_POD, where } from '../support/stages.js';

const fleet = (name) =>
  fleetDocument(name, {
    nodes: [{ name: 'n', count: 1 }],
    pods: [{ name: 'p', count: 2, placement: 'spread' }],
  });
const stagesFile = () => saveAll('stages.yaml', START_POD, REMOVE_POD);

/** Who started the pods of a new fleet. */
async function startersOf(name, ...flags) {
  await output(['create', '--local', '--wait', '-f', saveAll('fleet.yaml', fleet(name)), ...flags]);
  return [...new Set((await membersOf(name, 'pods')).map(({ status }) => status.reason ?? 'built in'))];
}

test('a local cluster keeps its Stages through a direct load, a restart and a save, until they are dropped', async () => {
  await output(['cluster', 'up', '-f', stagesFile()]);
  expect(await startersOf('direct', '--direct')).toEqual(['Staged']);
  await output(['cluster', 'save', inHome('saved.gz')]);
  await output('cluster stop');
  await output('cluster up');
  expect(await startersOf('restarted')).toEqual(['Staged']);
  await output('cluster down');
  await output(['cluster', 'restore', inHome('saved.gz')]);
  expect(await startersOf('restored')).toEqual(['Staged']);
  const fewer = await fakeNodes(['cluster', 'up', '-f', saveAll('fewer.yaml', START_POD)]);
  expect(fewer.stderr).toContain(`no longer has ${REMOVE_POD.metadata.name}`);
  saveAll('.kwok/kwok.yaml', START_POD);
  await output('cluster up --no-stages');
  rmSync(inHome('.kwok'), { recursive: true });
  expect(await startersOf('dropped')).toEqual(['built in']);
});

test("a play's Stages hold for that play alone", async () => {
  const check = 'kubectl get pods -l fake-nodes/fleet=played -o yaml | grep -q "reason: Staged"';
  const config = saveAll('play.yaml', fleet('played'), scenarioDocument([{ run: ['sh', '-c', check] }]));
  expect(await outcome(['play', '--local', '-f', config])).toMatchObject({ exitCode: 1 });
  await json(['play', '--local', '-f', config, '-f', stagesFile()]);
  expect(await startersOf('after')).toEqual(['built in']);
});

test('on the local cluster Stages act on any object, also of a kind whose CRD comes later', async () => {
  const stage = stageDocument('finish', 'Widget', {
    resourceRef: { apiGroup: 'example.com/v1', kind: 'Widget' },
    selector: where({ '.status.done': false }),
    next: { statusTemplate: 'done: true' },
  });
  await output(['cluster', 'up', '-f', saveAll('widgets.yaml', stage)]);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await api('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', 'POST', {
    metadata: { name: 'widgets.example.com' },
    spec: {
      ...{ group: 'example.com', scope: 'Cluster', names: { kind: 'Widget', plural: 'widgets' } },
      versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  });
  await kubectl(
    `wait --kubeconfig ${inCluster('kubeconfig')} --for condition=Established crd/widgets.example.com`,
  );
  const widgets = '/apis/example.com/v1/widgets';
  await api(widgets, 'POST', { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } });
  await expect.poll(async () => (await api(`${widgets}/w`)).status).toEqual({ done: true });
});

test('the library plays the Stages of its files', async () => {
  await output(['create', '--local', '-f', saveAll('fleet.yaml', fleet('library')), '--pods=0']);
  await kill('run');
  const stopper = new AbortController();
  const kubeconfig = inCluster('kubeconfig');
  const running = simulate({ kubeconfig, fleet: 'library', config: stagesFile(), signal: stopper.signal });
  onTestFinished(() => (stopper.abort(), running));
  await output(['create', '--kubeconfig', kubeconfig, '--wait', '-f', inHome('fleet.yaml')]);
  expect((await membersOf('library', 'pods')).map(({ status }) => status.reason)).toEqual([
    'Staged',
    'Staged',
  ]);
});
