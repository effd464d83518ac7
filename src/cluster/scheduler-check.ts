import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { SchedulerConfig } from '../config/scheduler.js';
import { ClusterError, InputError } from '../errors.js';
import { emitYaml } from '../yaml/emit.js';
import { type FetchOptions, findBinary } from './binaries.js';
import { featureGates } from './components.js';
import { schedulerFile } from './scheduler.js';
import { type ClusterSettings, extraArgsOf } from './state.js';

const PATIENCE_MS = 60_000;

/** Nothing can listen on port 0. */
const NOWHERE = {
  'current-context': 'none',
  contexts: [{ name: 'none', context: { cluster: 'none' } }],
  clusters: [{ name: 'none', cluster: { server: 'https://127.0.0.1:0' } }],
};

/** Has the scheduler itself judge a config, with no cluster, so that one which it refuses changes nothing. */
export async function checkSchedulerConfig(
  config: SchedulerConfig,
  settings: ClusterSettings,
  options: FetchOptions,
): Promise<void> {
  const { kwokctl } = settings;
  if (kwokctl.disableKubeScheduler)
    throw new InputError(`${config.place}: this local cluster has no scheduler to take the config`);
  if (extraArgsOf(settings, 'kube-scheduler').some(({ key }) => key === 'config'))
    throw new InputError(
      `${config.place}: the scheduler already has a --config from componentsPatches. Keep one of the two`,
    );

  const { path } = await findBinary('kube-scheduler', kwokctl, options);
  const folder = await mkdtemp(join(tmpdir(), 'fake-nodes-'));
  try {
    const [kubeconfig, file] = [join(folder, 'kubeconfig'), join(folder, 'scheduler.yaml')];
    await writeFile(kubeconfig, emitYaml(NOWHERE));
    await writeFile(file, schedulerFile(config, kubeconfig));
    const gates = featureGates(kwokctl);
    const args = [
      `--config=${file}`,
      '--secure-port=0',
      '--leader-elect=false',
      `--write-config-to=${join(folder, 'out')}`,
      ...(gates ? [`--feature-gates=${gates}`] : []),
    ];
    const { exitCode, stderr, shortMessage } = await execa(path, args, {
      reject: false,
      timeout: PATIENCE_MS,
    });
    if (exitCode === undefined)
      throw new ClusterError(`cannot check the scheduler's config: ${String(shortMessage)}`);
    if (exitCode !== 0)
      throw new InputError(`${config.place}: the scheduler rejects this config: ${causeIn(stderr)}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Its log ends with `"command failed" err="…"`, or in old versions with `Error: …`. */
function causeIn(log: string): string {
  const [, quoted, block, plain] = /err=(?:"(.*)"$|<([^]*)>)|^Error: (.*)/m.exec(log) ?? [];
  return (
    quoted?.replace(/\\(["\\])/g, '$1') ??
    block?.trim() ??
    plain ??
    log.trim().split('\n').slice(-5).join('\n')
  );
}
