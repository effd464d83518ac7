// The benchmark measures the client against stand-in servers, which must pass the client's checks of a cluster.
import { once } from 'node:events';
import { buildSync } from 'esbuild';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { outcome } from './support/cli.js';
import { inHome, inProject, save } from './support/files.js';

async function kubeconfigFor(name) {
  const outfile = inHome(`${name}.mjs`);
  buildSync({ entryPoints: [inProject('bench/peers', `${name}.ts`)], format: 'esm', outfile });
  const server = execa(process.execPath, [outfile], { reject: false });
  onTestFinished(() => void server.kill());
  const port = Number(String(await once(server.stdout, 'data')));
  return save(`${name}.json`, {
    'current-context': name,
    clusters: [{ name, cluster: { server: `http://127.0.0.1:${port}` } }],
    contexts: [{ name, context: { cluster: name } }],
  });
}

test('create works against the server of the measurement "loopback"', async () =>
  expect(
    await outcome(['create', '--count=3', '--kubeconfig', await kubeconfigFor('instant-server')]),
  ).toMatchObject({ exitCode: 0, created: 3 }));

test('record works against the server of the measurement "turnover"', async () =>
  expect(
    await outcome(['record', '--for=100ms', '--kubeconfig', await kubeconfigFor('churning-server')]),
  ).toMatchObject({ exitCode: 0, metrics: { nodes: { end: 1 } } }));
