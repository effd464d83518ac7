import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { SchedulerConfig } from '../../config/scheduler.js';
import { ClusterError, InputError } from '../../errors.js';
import { singleKubeconfig } from '../../kube/config/kubeconfig.js';
import { stateFolder } from '../../state-folder.js';
import { withTemporaryFolder } from '../../temporary.js';
import { emitYaml } from '../../yaml/emit.js';
import type { FetchOptions } from '../binaries/binaries.js';
import { extraArgsOf } from '../components/components.js';
import { featureGates } from '../components/flags.js';
import { runtimeOf } from '../runtime/runtime.js';
import type { ClusterState } from '../state.js';
import { schedulerFile } from './config.js';

const TIMEOUT_MS = 60_000;

/** A kubeconfig that leads nowhere, since nothing can listen on port 0. */
const NOWHERE = singleKubeconfig('none', { server: 'https://127.0.0.1:0' }, {});

/** Has the scheduler itself judge a config, with no cluster, so that one which it refuses changes nothing. */
export async function checkSchedulerConfig(
  config: SchedulerConfig,
  cluster: Pick<ClusterState, 'name' | 'settings'>,
  options: FetchOptions,
): Promise<void> {
  const { settings } = cluster;
  const { kwokctl } = settings;
  if (kwokctl.disableKubeScheduler)
    throw new InputError(`${config.place}: this local cluster has no scheduler to take the config`);
  if (extraArgsOf(settings, 'kube-scheduler').some(({ key }) => key === 'config'))
    throw new InputError(
      `${config.place}: the scheduler already has a config from componentsPatches. Keep one of the two`,
    );

  const { launch } = await (await runtimeOf(cluster)).fetch('kube-scheduler', options);
  // An engine in a virtual machine may not see the system's temporary folder.
  await mkdir(stateFolder(), { recursive: true, mode: 0o700 });
  await withTemporaryFolder(stateFolder('scheduler-check-'), async (folder) => {
    const [kubeconfig, file] = [join(folder, 'kubeconfig'), join(folder, 'scheduler.yaml')];
    await writeFile(kubeconfig, emitYaml(NOWHERE));
    await writeFile(file, schedulerFile(config, kubeconfig));
    const gates = featureGates(kwokctl);
    const flags = [
      `--config=${file}`,
      '--secure-port=0',
      '--leader-elect=false',
      `--write-config-to=${join(folder, 'out')}`,
      ...(gates ? [`--feature-gates=${gates}`] : []),
    ];
    const { command, args } = launch({ args: flags, mounts: [{ hostPath: folder }] });
    const { exitCode, stderr, shortMessage } = await execa(command, args, {
      reject: false,
      timeout: TIMEOUT_MS,
    });
    // From 125 up, the code is that of an engine that could not run it.
    if (exitCode === undefined || (exitCode >= 125 && exitCode <= 127))
      throw new ClusterError(`cannot check the scheduler's config: ${stderr.trim() || String(shortMessage)}`);
    if (exitCode !== 0)
      throw new InputError(`${config.place}: the scheduler rejects this config: ${causeIn(stderr)}`);
  });
}

/** The cause in the scheduler's log, which ends with `"command failed" err="…"`, or in old versions with `Error: …`. */
function causeIn(log: string): string {
  const [, quoted, block, plain] = /err=(?:"(.*)"$|<([^]*)>)|^Error: (.*)/m.exec(log) ?? [];
  return (
    quoted?.replace(/\\(["\\])/g, '$1') ??
    block?.trim() ??
    plain ??
    log.trim().split('\n').slice(-5).join('\n')
  );
}
