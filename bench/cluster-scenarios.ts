import { lineUp, type Own, type Settings } from './lineup.js';
import { compare, type Contender, measure, type Row, type Sample } from './measure.js';
import { CLI, onFreshCluster, peer, renderNodes, run, save, saveFleet, type Testbed } from './testbed.js';

interface Setting {
  before?: (testbed: Testbed) => string[];
  whole?: boolean;
  rounds?: number;
}

function own(
  name: string,
  command: (testbed: Testbed) => string[],
  { before, whole = false }: Setting = {},
): Own {
  const timed = async (testbed: Testbed): Promise<Sample> => {
    if (before) await run(before(testbed));
    return measure(command(testbed));
  };
  return { name, runWith: (cli) => onFreshCluster(cli, whole, timed) };
}

function contender(name: string, command: (testbed: Testbed) => string[], setting: Setting = {}): Contender {
  return { name, rounds: setting.rounds, run: () => own(name, command, setting).runWith(CLI) };
}

export async function create(settings: Settings): Promise<Row[]> {
  const { rounds, count } = settings;
  const [lines, list] = [await renderNodes(count, 'jsonl'), await renderNodes(count, 'json')];
  return compare(
    `Create ${count} Nodes`,
    rounds,
    lineUp(settings, [
      contender('bare client', ({ bare }) => bare('/api/v1/nodes', lines)),
      own('fake-nodes create', ({ fakeNodes }) => fakeNodes('create', `--count=${count}`)),
      contender('kubectl create -f', ({ kubectl }) => kubectl('create', '-f', list), { rounds: 3 }),
      contender('kubectl apply -f', ({ kubectl }) => kubectl('apply', '-f', list), { rounds: 1 }),
      contender('client-node', ({ kubeconfig }) => [...peer('client-node'), kubeconfig, lines], {
        rounds: 3,
      }),
    ]),
  );
}

export async function remove(settings: Settings): Promise<Row[]> {
  const { rounds, count } = settings;
  const before: Setting['before'] = ({ fakeNodes }) => fakeNodes('create', `--count=${count}`);
  return compare(
    `Delete ${count} Nodes`,
    Math.min(rounds, 3),
    lineUp(settings, [
      own('fake-nodes delete', ({ fakeNodes }) => fakeNodes('delete'), { before }),
      contender(
        'kubectl delete -l',
        ({ kubectl }) => kubectl('delete', 'nodes', '-l', 'fake-nodes/fleet=fake', '--wait=false'),
        { before },
      ),
    ]),
  );
}

export async function unchanged(settings: Settings): Promise<Row[]> {
  const { rounds, count } = settings;
  // For the whole fleet, kubectl needs minutes.
  const tenth = Math.ceil(count / 10);
  const list = await renderNodes(tenth, 'json');
  const apply: Setting['before'] = ({ fakeNodes }) => fakeNodes('apply', `--count=${count}`);
  const kubectlApply: Setting['before'] = ({ kubectl }) => kubectl('apply', '-f', list);
  return compare(
    `Apply ${count} Nodes again, unchanged`,
    Math.min(rounds, 3),
    lineUp(settings, [
      own('fake-nodes apply, first', apply),
      own('fake-nodes apply, again', apply, { before: apply }),
      contender(`kubectl apply -f, again, only ${tenth}`, kubectlApply, { before: kubectlApply, rounds: 1 }),
    ]),
  );
}

export async function ready(settings: Settings): Promise<Row[]> {
  const { rounds, count } = settings;
  const lines = await renderNodes(count, 'jsonl');
  return compare(
    `${count} Nodes Ready, on the whole local cluster`,
    Math.min(rounds, 3),
    lineUp(settings, [
      contender('bare client, POST only', ({ bare }) => bare('/api/v1/nodes', lines), { whole: true }),
      own('fake-nodes create --wait', ({ fakeNodes }) => fakeNodes('create', `--count=${count}`, '--wait'), {
        whole: true,
      }),
    ]),
  );
}

export async function pods(settings: Settings): Promise<Row[]> {
  const { rounds, count } = settings;
  const [nodeCount, podCount] = [Math.ceil(count / 5), 2 * count];
  const config = await saveFleet(nodeCount, podCount, 'spread');
  const rendered = (await run([...CLI, 'render', '-f', config, '--output=jsonl'])).split('\n');
  const lines = await save('pods.jsonl', rendered.filter((line) => line.includes('"kind":"Pod"')).join('\n'));
  const setting: Setting = {
    whole: true,
    before: ({ fakeNodes }) => fakeNodes('create', '-f', config, '--pods=0', '--wait'),
  };
  return compare(
    `${podCount} bound Pods on ${nodeCount} Nodes, on the whole local cluster`,
    Math.min(rounds, 3),
    lineUp(settings, [
      contender(
        'bare client, POST only',
        ({ bare }) => bare('/api/v1/namespaces/default/pods', lines),
        setting,
      ),
      own(
        'fake-nodes create --wait',
        ({ fakeNodes }) => fakeNodes('create', '-f', config, '--wait'),
        setting,
      ),
    ]),
  );
}
