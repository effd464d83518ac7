import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { kubeletFile } from '../../config/kubelet-settings.js';
import type { Mount } from '../../config/kwok/schema.js';
import { singleKubeconfig } from '../../kube/config/kubeconfig.js';
import { emitYaml } from '../../yaml/emit.js';
import { inWorkdir, kubeconfigOf } from '../paths.js';
import { addressOf, isInContainers } from '../runtime/addresses.js';
import { schedulerFile, schedulerFileOf } from '../scheduler/config.js';
import { settingsInEffect } from '../settings.js';
import { leaseSecondsOf } from '../size.js';
import { type ClusterState, contextName, serverOf } from '../state.js';
import { REQUEST_POLICY, requestPolicyFileOf } from './audit.js';
import { type Component, enabledComponents, type Server } from './components.js';

/** The kubeconfig by which the other components reach the API server. */
export function serversKubeconfigOf(state: ClusterState): string {
  return inWorkdir(state, 'pki', 'servers.kubeconfig');
}

/** Writes the files that follow from the state: the kubeconfig, and the components' configs. */
export async function writeFiles(state: ClusterState): Promise<void> {
  const { kwokctl, scheduler } = settingsInEffect(state);
  await writeKubeletFile(state);
  // A container engine would create a missing folder itself, owned by root.
  for (const folder of ['etcd', 'etcd-socket', 'prometheus'] as const)
    await mkdir(inWorkdir(state, folder), { recursive: true, mode: 0o700 });
  const forServers = serversKubeconfigOf(state);
  await save(kubeconfigOf(state), await kubeconfig(state, serverOf(state)));
  await save(forServers, await kubeconfig(state, `https://${addressOf(state, 'kube-apiserver')}`));

  await save(inWorkdir(state, 'pki', 'clients.crt'), await trustedClients(state));
  await save(requestPolicyFileOf(state), emitYaml(REQUEST_POLICY));
  if (scheduler) await save(schedulerFileOf(state), schedulerFile(scheduler, forServers));
  if (kwokctl.prometheusPort)
    await save(inWorkdir(state, 'prometheus.yaml'), emitYaml(prometheusConfig(state)));
}

/** Writes what `run` needs beside the kubeconfig. */
export async function writeKubeletFile(state: ClusterState): Promise<void> {
  const { kwok, lifecycle, stages } = settingsInEffect(state);
  const kubelet = { lifecycle, stages, kwok: { ...kwok, nodeLeaseDurationSeconds: leaseSecondsOf(state) } };
  await mkdir(inWorkdir(state, 'logs'), { recursive: true, mode: 0o700 });
  await save(inWorkdir(state, 'run.yaml'), kubeletFile(kubelet));
}

function save(file: string, text: string | Buffer): Promise<void> {
  return writeFile(file, text, { mode: 0o600 });
}

/** The client CA bundle. It includes the admin certificate itself, which spares the API server a signature check on every request. */
async function trustedClients(state: ClusterState): Promise<Buffer> {
  return Buffer.concat(
    await Promise.all(['ca.crt', 'admin.crt'].map((file) => readFile(inWorkdir(state, 'pki', file)))),
  );
}

async function kubeconfig(state: ClusterState, server: string): Promise<string> {
  const name = contextName(state.name);
  const data = (file: string): Promise<string> => readFile(inWorkdir(state, 'pki', file), 'base64');
  const cluster = { server, 'certificate-authority-data': await data('ca.crt'), 'disable-compression': true };
  const user = {
    'client-certificate-data': await data('admin.crt'),
    'client-key-data': await data('admin.key'),
  };
  return emitYaml(singleKubeconfig(name, cluster, user));
}

function prometheusConfig(state: ClusterState): object {
  const pki = (file: string): string => inWorkdir(state, 'pki', file);
  const tls = {
    scheme: 'https',
    tls_config: { ca_file: pki('ca.crt'), cert_file: pki('admin.crt'), key_file: pki('admin.key') },
  };
  const targetOf = (component: Component): string =>
    component === 'run' ? `127.0.0.1:${String(state.ports.run)}` : addressOf(state, component);
  // From a container, the loopback on which `run` listens is out of reach.
  const scraped = enabledComponents(state.settings).filter(
    (component) => component !== 'run' || !isInContainers(state.settings),
  );
  return {
    global: { scrape_interval: '5s' },
    scrape_configs: scraped.map((component) => ({
      job_name: component === 'run' ? 'fake-nodes' : component,
      static_configs: [{ targets: [targetOf(component)] }],
      ...(component !== 'run' && component !== 'prometheus' && tls),
    })),
  };
}

/** What a server needs of this machine's files. A container has them at the same paths, so its flags are the same. */
export function mountsOf(server: Server, state: ClusterState): Mount[] {
  const { kwokctl, scheduler, componentsPatches } = settingsInEffect(state);

  const own: Record<Server, { reads?: string; writes?: string }> = {
    etcd: { writes: inWorkdir(state, 'etcd') },
    'kube-apiserver': { reads: kwokctl.kubeAuditPolicy, writes: inWorkdir(state, 'logs') },
    'kube-controller-manager': {},
    'kube-scheduler': scheduler ? { reads: schedulerFileOf(state) } : {},
    prometheus: { reads: inWorkdir(state, 'prometheus.yaml'), writes: inWorkdir(state, 'prometheus') },
  };
  const { reads, writes } = own[server];
  return [
    { hostPath: inWorkdir(state, 'pki'), readOnly: true },
    ...(reads ? [{ hostPath: reads, readOnly: true }] : []),
    ...(writes ? [{ hostPath: writes }] : []),
    ...componentsPatches.flatMap(({ name, extraVolumes = [] }) => (name === server ? extraVolumes : [])),
  ];
}
