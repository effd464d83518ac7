import type { Mount } from '../../config/kwok/schema.js';
import { schedulerFileOf } from '../scheduler/config.js';
import { settingsInEffect } from '../settings.js';
import { type ClusterState, inWorkdir, type Server } from '../state.js';

/** What a server needs of this machine's files. A container has them at the same paths, so its flags are the same. */
export function mountsOf(server: Server, state: ClusterState): Mount[] {
  const { kwokctl, scheduler, componentsPatches } = settingsInEffect(state);
  const audit = kwokctl.kubeAuditPolicy;
  const own: Record<Server, { reads?: string; writes?: string }> = {
    etcd: { writes: inWorkdir(state, 'etcd') },
    'kube-apiserver': audit ? { reads: audit, writes: inWorkdir(state, 'logs') } : {},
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
