import { ipAddress } from '../../api/addresses.js';
import { hasStages } from '../../config/kubelet-settings.js';
import {
  type KwokOptions,
  leaseSeconds,
  portNumber,
  rangeList,
  selectorText,
} from '../../config/kwok/schema.js';
import type { Config } from '../../config/load.js';
import { readSchedulerConfig } from '../../config/scheduler.js';
import { InputError } from '../../errors.js';
import { deepMerge } from '../../maps.js';
import { commaList, nonEmpty, oneOf } from '../../yaml/scalars.js';
import { many, one, type Values } from '../command.js';
import { type ConnectionValues, wantsLocal } from '../connect.js';
import { Terminal } from '../output/terminal.js';
import { readConfig } from './fleet.js';
import { configFlag, kubeletFlags, stageSeedFlag, toggle } from './shared.js';

/** Each option of a KwokConfiguration, under the name that kwok's own flag has. */
export const kwokFlags = {
  'manage-all-nodes': toggle(
    'Be the kubelet of every node, not only of those marked as fake (local cluster only)',
  ),
  'manage-nodes-with-annotation-selector': one(
    selectorText,
    'Be the kubelet only of fake nodes with these annotations',
  ),
  'manage-nodes-with-label-selector': one(
    selectorText,
    'Be the kubelet only of fake nodes with these labels',
  ),
  'disregard-status-with-annotation-selector': one(
    selectorText,
    'Do not write the status of nodes and pods with these annotations',
  ),
  'disregard-status-with-label-selector': one(
    selectorText,
    'Do not write the status of nodes and pods with these labels',
  ),
  cidr: one(rangeList, 'Range of pod IP addresses for nodes that have no podCIDR (default: 248.0.0.0/10)'),
  'node-ip': one(ipAddress, 'IP address for nodes that have none'),
  'node-name': one(nonEmpty, 'Value of NodeName in the templates of Stages'),
  'node-port': one(portNumber, 'Value of NodePort in the templates of Stages'),
  'enable-crds': many(
    commaList(oneOf(['Stage'])),
    'With the value Stage, also run the Stage objects that are in the cluster',
  ),
  'node-lease-duration-seconds': one(
    leaseSeconds,
    'Duration of node leases, which are renewed after a quarter of it (default: 40, or 200 on the local cluster)',
  ),
};

export function withKwokFlags(options: KwokOptions, values: Values<typeof kwokFlags>): KwokOptions {
  return deepMerge(options, {
    manageAllNodes: values['manage-all-nodes'],
    manageNodesWithAnnotationSelector: values['manage-nodes-with-annotation-selector'],
    manageNodesWithLabelSelector: values['manage-nodes-with-label-selector'],
    disregardStatusWithAnnotationSelector: values['disregard-status-with-annotation-selector'],
    disregardStatusWithLabelSelector: values['disregard-status-with-label-selector'],
    cidr: values.cidr,
    nodeIP: values['node-ip'],
    nodeName: values['node-name'],
    nodePort: values['node-port'],
    enableCRDs: values['enable-crds'].length > 0 ? values['enable-crds'].flat() : undefined,
    nodeLeaseDurationSeconds: values['node-lease-duration-seconds'],
  } satisfies KwokOptions);
}

/** The flags that stand for settings of a config. A command has only some of them. */
type SettingValues = Partial<Values<typeof configFlag & typeof kubeletFlags & typeof stageSeedFlag>> & {
  /** A list is for `play` to compare, and sets nothing. */
  'scheduler-config'?: string | string[];
};

/** The files after -f, with the flags laid over them. */
export async function configFrom(
  values: SettingValues,
  terminal: Terminal,
  kwokDefaults = false,
): Promise<Config> {
  const { with: words = [], 'admit-all': admitAll, 'scheduler-config': file, seed } = values;
  const config = await readConfig(values.config ?? [], terminal, kwokDefaults);
  Object.assign(config, { admitAll, with: words.length > 0 ? words.flat() : undefined });
  if (hasStages(config) && seed !== undefined) config.seed = seed;
  if (typeof file === 'string') config.scheduler = await readSchedulerConfig(file);
  return config;
}

/** Refuses --with and --admit-all without a local cluster, for a command that is no kubelet itself. */
export function requireLocalForKubeletFlags(values: ConnectionValues & Values<typeof kubeletFlags>): void {
  if (!wantsLocal(values) && (values.with.length > 0 || values['admit-all']))
    throw new InputError(
      'here --with and --admit-all are for the local cluster. Add --local, or give them to "run"',
    );
}

export const NO_STAGES =
  'is for Stages. Give them with -f, or follow those of the cluster with --with stages';
