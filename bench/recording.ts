import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Recording } from '../src/results/recording/format.js';
import { median } from '../src/stats/numbers.js';
import type { Settings } from './lineup.js';
import { compare, type Contender, measure, type Row, type Sample } from './measure.js';
import { CLI, inScratch, onFreshCluster, onPeerServer, saveFleet, type Testbed } from './testbed.js';

const RESULT = inScratch('recording.json');

/** What `record` costs the cluster that it watches, and what it takes itself. */
export async function recording({ rounds, count }: Settings): Promise<Row[]> {
  const pods = 2 * count;
  const config = await saveFleet(count, pods, 'scheduler');
  const load = ({ fakeNodes }: Testbed): Promise<Sample> =>
    measure(fakeNodes('create', '-f', config, '--wait', '--timeout=20m'));
  const recorders: Sample[] = [];

  // The load is not the recorder's child, whose CPU and memory would count as its own.
  const recordedLoad = async (testbed: Testbed): Promise<Sample> => {
    const flag = inScratch('loading');
    const untilLoaded = ['sh', '-c', 'touch "$0"; while [ -e "$0" ]; do sleep 1; done', flag];
    const recorder = measure([...testbed.fakeNodes('record', '--out', RESULT), '--', ...untilLoaded]);
    while (!existsSync(flag)) await Promise.race([sleep(50), recorder]);
    const sample = await load(testbed).finally(() => rm(flag));
    recorders.push(await recorder);
    await requireCounted(pods);
    return sample;
  };

  const rows = await compare(`${count} Nodes and ${pods} scheduled Pods Running`, Math.min(rounds, 4), [
    { name: 'create --wait', run: () => onFreshCluster(CLI, true, load) },
    { name: 'the same, beside record', run: () => onFreshCluster(CLI, true, recordedLoad) },
  ]);
  const cpuSeconds = median(recorders.map((sample) => sample.cpuSeconds));
  const megabytes = Math.max(...recorders.map((sample) => sample.megabytes));
  console.log(`record itself: ${cpuSeconds.toFixed(1)} CPU s, at most ${megabytes.toFixed(0)} MB`);
  return rows;
}

/** Whether the memory of `record` follows the pods that are alive, or all that ever were. */
export function turnover({ rounds, count }: Settings): Promise<Row[]> {
  const contender = (pods: number): Contender => ({
    name: `${pods} pods in all`,
    run: () =>
      onPeerServer('churning-server', async (url, kubeconfig) => {
        const churn = `require('http').get('${url}/churn?pods=${pods}', (reply) => reply.resume())`;
        const record = [...CLI, 'record', '--kubeconfig', kubeconfig, '--out', RESULT];
        const sample = await measure([...record, '--', process.execPath, '-e', churn]);
        await requireCounted(pods);
        return sample;
      }),
  });
  return compare(
    'Record pods that come and go, 1000 alive at a time',
    Math.min(rounds, 2),
    [20 * count, 200 * count].map(contender),
  );
}

/** A recorder that missed pods would be cheap too. */
async function requireCounted(pods: number): Promise<void> {
  const { metrics, gaps } = JSON.parse(await readFile(RESULT, 'utf8')) as Recording;
  assert.deepEqual([metrics.pods.created, metrics.pods.scheduled, metrics.pods.ready], [pods, pods, pods]);
  if (gaps.length > 0) console.log(`The recording has gaps: ${JSON.stringify(gaps)}`);
}
