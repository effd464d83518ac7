import { API_VERSION } from '../src/config/fleet-schema.js';
import { compare, type Contender, measure, type Row } from './measure.js';
import { CLI, onFreshCluster, peer, renderNodes, run, save, type Testbed } from './testbed.js';

export interface Settings {
  rounds: number;
  count: number;
}

interface Setting {
  before?: (testbed: Testbed) => string[];
  whole?: boolean;
  rounds?: number;
}

function contender(
  name: string,
  command: (testbed: Testbed) => string[],
  { before, whole, rounds }: Setting = {},
): Contender {
  const timed = async (testbed: Testbed): ReturnType<typeof measure> => {
    if (before) await run(before(testbed));
    return measure(command(testbed));
  };
  return { name, rounds, run: () => onFreshCluster(timed, whole) };
}

export async function create({ rounds, count }: Settings): Promise<Row[]> {
  const [lines, list] = [await renderNodes(count, 'jsonl'), await renderNodes(count, 'json')];
  return compare(`Create ${count} Nodes`, rounds, [
    contender('bare client', ({ bare }) => bare('/api/v1/nodes', lines)),
    contender('fake-nodes create', ({ fakeNodes }) => fakeNodes('create', `--count=${count}`)),
    contender('kubectl create -f', ({ kubectl }) => kubectl('create', '-f', list), { rounds: 3 }),
    contender('kubectl apply -f', ({ kubectl }) => kubectl('apply', '-f', list), { rounds: 1 }),
    contender('client-node', ({ kubeconfig }) => [...peer('client-node'), kubeconfig, lines], { rounds: 1 }),
  ]);
}

export async function remove({ rounds, count }: Settings): Promise<Row[]> {
  const before: Setting['before'] = ({ fakeNodes }) => fakeNodes('create', `--count=${count}`);
  return compare(`Delete ${count} Nodes`, Math.min(rounds, 3), [
    contender('fake-nodes delete', ({ fakeNodes }) => fakeNodes('delete'), { before }),
    contender(
      'kubectl delete -l',
      ({ kubectl }) => kubectl('delete', 'nodes', '-l', 'fake-nodes/fleet=fake', '--wait=false'),
      { before },
    ),
  ]);
}

export async function unchanged({ rounds, count }: Settings): Promise<Row[]> {
  // For the whole fleet, kubectl needs minutes.
  const tenth = Math.ceil(count / 10);
  const list = await renderNodes(tenth, 'json');
  const apply: Setting['before'] = ({ fakeNodes }) => fakeNodes('apply', `--count=${count}`);
  const kubectlApply: Setting['before'] = ({ kubectl }) => kubectl('apply', '-f', list);
  return compare(`Apply ${count} Nodes again, unchanged`, Math.min(rounds, 3), [
    contender('fake-nodes apply, first', apply),
    contender('fake-nodes apply, again', apply, { before: apply }),
    contender(`kubectl apply -f, again, only ${tenth}`, kubectlApply, { before: kubectlApply, rounds: 1 }),
  ]);
}

export async function ready({ rounds, count }: Settings): Promise<Row[]> {
  const lines = await renderNodes(count, 'jsonl');
  return compare(`${count} Nodes Ready, on the whole local cluster`, Math.min(rounds, 3), [
    contender('bare client, POST only', ({ bare }) => bare('/api/v1/nodes', lines), { whole: true }),
    contender(
      'fake-nodes create --wait',
      ({ fakeNodes }) => fakeNodes('create', `--count=${count}`, '--wait'),
      { whole: true },
    ),
  ]);
}

export async function pods({ rounds, count }: Settings): Promise<Row[]> {
  const [nodeCount, podCount] = [Math.ceil(count / 5), 2 * count];
  const spec = {
    nodes: [{ name: 'node', count: nodeCount }],
    pods: [{ name: 'pod', count: podCount, placement: 'spread' }],
  };
  const config = await save('pods.json', JSON.stringify({ apiVersion: API_VERSION, kind: 'Fleet', spec }));
  const rendered = (await run([...CLI, 'render', '-f', config, '--output=jsonl'])).split('\n');
  const lines = await save('pods.jsonl', rendered.filter((line) => line.includes('"kind":"Pod"')).join('\n'));
  const setting: Setting = {
    whole: true,
    before: ({ fakeNodes }) => fakeNodes('create', '-f', config, '--pods=0', '--wait'),
  };
  return compare(
    `${podCount} bound Pods on ${nodeCount} Nodes, on the whole local cluster`,
    Math.min(rounds, 3),
    [
      contender(
        'bare client, POST only',
        ({ bare }) => bare('/api/v1/namespaces/default/pods', lines),
        setting,
      ),
      contender(
        'fake-nodes create --wait',
        ({ fakeNodes }) => fakeNodes('create', '-f', config, '--wait'),
        setting,
      ),
    ],
  );
}
