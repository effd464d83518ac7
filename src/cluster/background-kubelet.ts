import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { type KubeletSettings, kubeletFile, kubeletArgs } from '../config/kubelet-settings.js';
import { ClusterError } from '../errors.js';
import type { Shard } from '../fleet/shard.js';
import { serverName, type Target } from '../kube/config/kubeconfig.js';
import type { ConnectionOptions } from '../kube/http/connection.js';
import { parseFields } from '../maps.js';
import { stateFolder, writeRecord } from '../state-folder.js';
import { daemonSchema, launchSelf, logTail, pidOf, startDaemon, stopDaemon } from './components/daemon.js';

export interface BackgroundKubelet {
  target: Target;
  fleet: string;
  shard?: Shard;
}

/** Starts `run` for one fleet in the background, in place of any earlier one with other settings. */
export async function startBackgroundKubelet(
  run: BackgroundKubelet,
  { kubeconfig, as, asGroups = [] }: ConnectionOptions,
  config: KubeletSettings,
): Promise<{ pid: number; logFile: string }> {
  const folder = folderOf(run);
  const [configFile, logFile] = [join(folder, 'config.yaml'), join(folder, 'run.log')];
  const settings = kubeletFile(config);
  const earlier = readRecord(folder);
  const hasFlags = (args: string[]): boolean =>
    isDeepStrictEqual(
      args.filter((arg) => /^--(with=|admit-all|seed=)/.test(arg)),
      kubeletArgs(config),
    );
  const pid = pidOf(earlier);
  if (pid && hasFlags(earlier?.args ?? []) && readFileSync(configFile, 'utf8') === settings)
    return { pid, logFile };

  await stopBackgroundKubelet(run);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(configFile, settings);
  const flags = [
    `--name=${run.fleet}`,
    `--config=${configFile}`,
    ...kubeletArgs(config),
    ...(run.target.context === 'in-cluster' ? [] : [`--context=${run.target.context}`]),
    ...(typeof kubeconfig === 'string' ? [`--kubeconfig=${resolve(kubeconfig)}`] : []),
    ...(as === undefined ? [] : [`--as=${as}`]),
    ...asGroups.map((group) => `--as-group=${group}`),
    ...(run.shard ? [`--shard=${run.shard.index}/${run.shard.count}`] : []),
  ];
  const { daemon, ready } = await startDaemon(
    launchSelf(['run', '--until-deleted', ...flags]),
    logFile,
    (started) =>
      writeRecord(
        join(folder, RECORD),
        JSON.stringify({ version: 1, server: serverName(run.target), ...started }),
      ),
  );
  if (!(await ready)) throw new ClusterError(`the background run did not start:\n${logTail(logFile, 10)}`);
  return { pid: daemon.pid, logFile };
}

/** Stops a fleet's background `run`. One on another machine, or of another shard, ends by itself once its nodes are gone. */
export function stopBackgroundKubelet(run: BackgroundKubelet): Promise<void> {
  return stopRunIn(folderOf(run));
}

/** Ends the runs of all fleets of a cluster that is going away. */
export async function stopBackgroundKubeletsAt(server: string): Promise<void> {
  const runs = stateFolder('runs');
  for (const folder of existsSync(runs) ? readdirSync(runs).map((name) => join(runs, name)) : [])
    if (readRecord(folder)?.server === server) await stopRunIn(folder);
}

async function stopRunIn(folder: string): Promise<void> {
  await stopDaemon(readRecord(folder), 5000);
  await rm(folder, { recursive: true, force: true });
}

const RECORD = 'process.json';
const recordSchema = daemonSchema.extend({ server: z.string().optional() });

function folderOf({ target, fleet, shard }: BackgroundKubelet): string {
  const id = hash('sha256', `${serverName(target)} ${shard?.index ?? ''}/${shard?.count ?? ''}`).slice(0, 12);
  return stateFolder('runs', `${fleet}-${id}`);
}

function readRecord(folder: string): z.output<typeof recordSchema> | undefined {
  const file = join(folder, RECORD);
  return existsSync(file) ? recordSchema.safeParse(parseFields(readFileSync(file, 'utf8'))).data : undefined;
}
