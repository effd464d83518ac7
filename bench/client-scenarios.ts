import { API_VERSION } from '../src/config/fleet/schema.js';
import { formatCount } from '../src/message.js';
import { lineUp, type Settings } from './lineup.js';
import { compare, measure, type Row } from './measure.js';
import { CLI, onPeerServer, peer, renderNodes, run, save } from './testbed.js';

export async function render(settings: Settings): Promise<Row[]> {
  const [ours, theirs] = [100_000, 10_000];
  const node = await run([...CLI, 'render', '--count=1']);
  const template = await save('node.hbs', node.replaceAll('fake-node-000000', '{{name}}'));
  for (const format of ['yaml', 'json']) {
    const contenders = lineUp(settings, [
      {
        name: `fake-nodes, ${formatCount(ours)}`,
        runWith: (cli) => measure([...cli, 'render', `--count=${ours}`, `--output=${format}`]),
      },
      {
        name: `parse each, ${formatCount(theirs)}`,
        run: () => measure([...peer('parse-each'), template, String(theirs), format]),
      },
    ]);
    printRates(await compare(`Render ${format}`, Math.min(settings.rounds, 3), contenders));
  }
  await renderObjects(settings, ours);
  const million = lineUp(settings, [
    { name: 'fake-nodes', runWith: (cli) => measure([...cli, 'render', '--count=1000000']) },
  ]);
  return compare('Render a million', 1, million);
}

async function renderObjects(settings: Settings, count: number): Promise<void> {
  const template = await save(
    'settings.hbs',
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: "{{name}}" }\ndata: { bucket: "{{mod index 8}}" }\n',
  );
  const spec = { objects: [{ name: 'settings', count, template }] };
  const file = await save('objects.json', JSON.stringify({ apiVersion: API_VERSION, kind: 'Fleet', spec }));
  const contenders = lineUp(settings, [
    { name: `fake-nodes, ${formatCount(count)}`, runWith: (cli) => measure([...cli, 'render', '-f', file]) },
  ]);
  printRates(await compare('Render ConfigMaps', settings.rounds, contenders));
}

export function loopback(settings: Settings): Promise<Row[]> {
  return onPeerServer('instant-server', async (url, kubeconfig) => {
    const lines = await renderNodes(50_000, 'jsonl');
    const contenders = lineUp(settings, [
      { name: 'bare client, 50,000', run: () => measure([...peer('bare'), url, '', '/api/v1/nodes', lines]) },
      ...[50_000, 500_000].map((count) => ({
        name: `fake-nodes, ${formatCount(count)}`,
        runWith: (cli: string[]) =>
          measure([...cli, 'create', `--count=${count}`, '--kubeconfig', kubeconfig]),
      })),
    ]);
    const rows = await compare(
      'Create against a server that answers at once',
      Math.min(settings.rounds, 3),
      contenders,
    );
    printRates(rows);
    return rows;
  });
}

export function startup(settings: Settings): Promise<Row[]> {
  const contenders = lineUp(settings, [
    { name: 'node -e 0', run: () => measure([process.execPath, '-e', '0']) },
    { name: '--help', runWith: (cli) => measure([...cli, '--help']) },
    { name: 'render --count 1', runWith: (cli) => measure([...cli, 'render', '--count=1']) },
  ]);
  return compare('Start-up', 3 * settings.rounds, contenders);
}

/** Each row's name holds its number of objects. */
function printRates(rows: Row[]): void {
  const rateOf = ({ name, seconds }: Row): number => Number(name.replace(/\D/g, '')) / seconds;
  console.log(rows.map((row) => `${formatCount(rateOf(row))}/s`).join(', '));
}
