// A local API server logs the requests of the controllers that a play measures, unless the user has an audit policy of their own.
import { inWorkdir, logFileOf } from '../paths.js';
import type { ClusterState } from '../state.js';
import { extraArgsOf } from './components.js';

/** Every measured controller is in this group, and in one of its own that starts so. */
export const MEASURED_GROUP = 'fake-nodes:measured';

/** The arrival of a list is logged too, since a controller that waits for a long one looks idle. */
export const REQUEST_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [
    { level: 'Metadata', userGroups: [MEASURED_GROUP], verbs: ['list'] },
    // Only the reply has the name of a node that was made with generateName.
    {
      level: 'RequestResponse',
      userGroups: [MEASURED_GROUP],
      verbs: ['create'],
      resources: [{ group: '', resources: ['nodes'] }],
      omitStages: ['RequestReceived'],
    },
    { level: 'Metadata', userGroups: [MEASURED_GROUP], omitStages: ['RequestReceived'] },
  ],
};

export function requestPolicyFileOf(state: ClusterState): string {
  return inWorkdir(state, 'pki', 'request-policy.yaml');
}

export function auditFlagsOf(state: ClusterState): Record<string, string | number> {
  const policy = state.settings.kwokctl.kubeAuditPolicy;
  if (policy) return { 'audit-policy-file': policy, 'audit-log-path': logFileOf(state, 'audit') };
  if (extraArgsOf(state.settings, 'kube-apiserver').some(({ key }) => key.startsWith('audit-'))) return {};
  return {
    'audit-policy-file': requestPolicyFileOf(state),
    'audit-log-path': logFileOf(state, 'requests'),
    'audit-log-maxsize': 100,
    'audit-log-maxbackup': 1,
  };
}

/** The file to which the running API server logs those requests, if it does. */
export function requestLogOf(state: ClusterState): string | undefined {
  const file = logFileOf(state, 'requests');
  return state.processes['kube-apiserver']?.args.includes(`--audit-log-path=${file}`) ? file : undefined;
}
