import { dnsLabel, labelKey, labelValue } from '../../api/names.js';
import { parseTrack } from '../../api/wait-condition.js';
import { ADDONS, addonWord } from '../../config/addons.js';
import { parseScrapeTarget } from '../../config/controller-schema.js';
import { seedNumber } from '../../config/fleet/schema.js';
import { SIDE_EFFECTS } from '../../config/side-effects.js';
import { parseShard } from '../../fleet/shard.js';
import type { SessionOptions } from '../../record/session.js';
import {
  checkedBy,
  commaList,
  concurrencyNumber,
  duration,
  nonEmpty,
  oneOf,
  positiveNumber,
  truth,
} from '../../yaml/scalars.js';
import { type Flag, type FlagOptions, many, one, type Values } from '../command.js';

export function toggle(describe: string, options?: FlagOptions): Flag<boolean | undefined> {
  return { ...one(truth, describe, options), isSwitch: true };
}

export const zoneList = commaList((zone) => labelValue(nonEmpty(zone)));

export const configFlag = {
  config: many(
    nonEmpty,
    'Config file, or - for standard input. If you give several, later ones override earlier ones',
    { alias: 'f' },
  ),
};

export const clusterFlag = {
  cluster: one(dnsLabel, 'Name of the local cluster (default: default)', { alias: 'name' }),
};
export const nameFlag = { name: one(dnsLabel, 'Name of the fleet (default: fake)') };
export const allFleetsFlag = {
  'all-fleets': toggle('Act on the nodes of every fleet, and on those that kwok made', {
    excludes: ['name'],
    rivals: ['name'],
  }),
};
export const shardFlag = {
  shard: one(parseShard, 'Do only one part of the work: 0/4 is the first of four parts'),
};
export const outputFlag = {
  output: one(oneOf(['json']), 'With the value json, print the result as JSON', { alias: 'o' }),
};
export const namespaceFlag = {
  namespace: one(dnsLabel, 'Namespace for objects that have none', { alias: 'n' }),
};
export const yesFlag = {
  yes: toggle('Do not ask before adding fake nodes to a cluster that has real ones', { alias: 'y' }),
};

export function allowing<Effect extends string>(effects: readonly Effect[]): { allow: Flag<Effect[][]> } {
  const describe = `Skip the safety checks with these names: ${effects.join(', ')}`;
  return { allow: many(commaList(oneOf(effects)), describe) };
}
export const allowFlag = allowing(SIDE_EFFECTS);
export const stageYesFlag = {
  yes: {
    ...yesFlag.yes,
    describe: 'Let Stages for kinds other than Pod and Node change objects that fake-nodes did not create',
  },
};

const [toLocal, toKubeconfig] = [{ rivals: ['kubeconfig', 'context'] }, { rivals: ['local', 'cluster'] }];

export const connectionFlags = {
  local: toggle('Use the local cluster, and start it if it is not running', toLocal),
  cluster: one(
    dnsLabel,
    'Use the local cluster of this name. It implies --local (default: default)',
    toLocal,
  ),
  kubeconfig: one(nonEmpty, 'Path of the kubeconfig file', toKubeconfig),
  context: one(nonEmpty, 'Name of the kubeconfig context to use', toKubeconfig),
  as: one(nonEmpty, 'User to impersonate'),
  'as-group': many(nonEmpty, 'Group to impersonate (repeatable)'),
  // kubectl reads a bare number as seconds.
  'request-timeout': one(
    (text) => duration(/^\d+$/.test(text) ? `${text}s` : text),
    'How long each request may take (default: 30s)',
  ),
  verbose: toggle('Log each request to the API server', { alias: 'v' }),
};

export const schedulerFlag = {
  'scheduler-config': one(
    nonEmpty,
    "File with a KubeSchedulerConfiguration for the local cluster's scheduler",
  ),
};

export const kubeletFlags = {
  with: many(commaList(addonWord), `Also simulate: ${ADDONS.join(', ')}, all or none`),
  'admit-all': toggle('Run every pod, even where its node has no room for it'),
};

export const stageSeedFlag = {
  seed: one(
    seedNumber,
    "Seed for the random choices of Stages (default: the seed of the config's fleet, or 0)",
  ),
};

/** What a command can change about the local cluster that it uses. */
export const localFlags = { ...schedulerFlag, ...kubeletFlags };

/** Where a fleet is written, and what it may do there. */
export const destinationFlags = {
  ...shardFlag,
  ...yesFlag,
  ...allowFlag,
  ...namespaceFlag,
  ...localFlags,
  ...connectionFlags,
};

export const trackFlag = {
  track: many(
    checkedBy(parseTrack),
    'Measure how long objects take to reach a state, such as databases.example.com:condition=Ready (repeatable)',
  ),
};

/** The flags that add to the metrics of a recording. */
export const metricFlags = {
  by: many(commaList(labelKey), 'Also give the pod metrics for each value of this label (repeatable)'),
  ...trackFlag,
  scrape: many(
    checkedBy(parseScrapeTarget),
    'Measure a program by its Prometheus metrics: NAME=URL or NAME=pod/NAMESPACE/POD:PORT (repeatable)',
  ),
};

export function metricOptionsFrom({
  by = [],
  track,
  scrape,
}: Partial<Values<typeof metricFlags>>): Pick<SessionOptions, 'by' | 'track' | 'scrape'> {
  return { by: [...new Set(by.flat())], track, scrape };
}

export const paceFlags = {
  concurrency: one(concurrencyNumber, 'Maximum number of requests in flight (default: 64)'),
  rate: one(positiveNumber, 'Maximum number of writes per second (default: no limit)'),
};

export const directFlag = {
  direct: toggle("Write nodes and pods straight to the local cluster's etcd, which is several times faster"),
};

export const waitFlags = {
  wait: toggle('Wait until the nodes are Ready and schedulable, and the pods and workloads are ready'),
  timeout: one(duration, 'How long --wait may take (default: 5m)', { needs: ['wait'] }),
};
