import { once } from 'node:events';
import { execa } from 'execa';
import { formatCount } from '../src/wording.js';
import type { Settings } from './cluster-scenarios.js';
import { compare, measure, type Row } from './measure.js';
import { CLI, peer, renderNodes, run, save } from './testbed.js';

export async function render({ rounds }: Settings): Promise<Row[]> {
  const [ours, theirs] = [100_000, 10_000];
  const node = await run([...CLI, 'render', '--count=1']);
  const template = await save('node.hbs', node.replaceAll('fake-node-000000', '{{name}}'));
  for (const format of ['yaml', 'json']) {
    const [slots, parsing] = await compare(`Render ${format}`, Math.min(rounds, 3), [
      {
        name: `fake-nodes, ${formatCount(ours)}`,
        run: () => measure([...CLI, 'render', `--count=${ours}`, `--output=${format}`]),
      },
      {
        name: `parse each, ${formatCount(theirs)}`,
        run: () => measure([...peer('parse-each'), template, String(theirs), format]),
      },
    ]);
    const [fast, slow] = [ours / (slots?.seconds ?? 1), theirs / (parsing?.seconds ?? 1)];
    console.log(
      `${formatCount(fast)} against ${formatCount(slow)} objects a second: ${(fast / slow).toFixed(1)}×`,
    );
  }
  return compare('Render a million', 1, [
    { name: 'fake-nodes', run: () => measure([...CLI, 'render', '--count=1000000']) },
  ]);
}

export async function loopback({ rounds }: Settings): Promise<Row[]> {
  const [command = '', ...args] = peer('instant-server');
  const server = execa(command, args, { reject: false });
  try {
    const [port] = (await once(server.stdout, 'data')) as [Buffer];
    const url = `http://127.0.0.1:${port.toString().trim()}`;
    const clusters = [{ name: 'instant', cluster: { server: url } }];
    const contexts = [{ name: 'instant', context: { cluster: 'instant' } }];
    const kubeconfig = await save(
      'instant.json',
      JSON.stringify({ 'current-context': 'instant', clusters, contexts }),
    );
    const counts = [50_000, 50_000, 500_000];
    const lines = await renderNodes(50_000, 'jsonl');
    const rows = await compare('Create against a server that answers at once', Math.min(rounds, 3), [
      { name: 'bare client, 50,000', run: () => measure([...peer('bare'), url, '', '/api/v1/nodes', lines]) },
      ...counts.slice(1).map((count) => ({
        name: `fake-nodes, ${formatCount(count)}`,
        run: () => measure([...CLI, 'create', `--count=${count}`, '--kubeconfig', kubeconfig]),
      })),
    ]);
    console.log(
      rows.map(({ seconds }, index) => `${formatCount((counts[index] ?? 0) / seconds)}/s`).join(', '),
    );
    return rows;
  } finally {
    server.kill();
  }
}

export function startup({ rounds }: Settings): Promise<Row[]> {
  return compare('Start-up', 3 * rounds, [
    { name: 'node -e 0', run: () => measure([process.execPath, '-e', '0']) },
    { name: '--help', run: () => measure([...CLI, '--help']) },
    { name: 'render --count 1', run: () => measure([...CLI, 'render', '--count=1']) },
  ]);
}
