import type { KubeObject } from '../../api/object.js';
import { NODES, type Resource } from '../../api/resource.js';
import { timestamp } from '../../api/status.js';
import { simulatedClusterAt } from '../../cluster/state.js';
import { SHARED_ONLY_LABELS } from '../../fleet/labels.js';
import {
  declaredFeaturesFor,
  fakeKubeletVersion,
  UNKNOWN_KUBELET_VERSION,
} from '../../fleet/node/registration.js';
import { serverVersion } from '../../kube/discovery.js';
import type { Client } from '../../kube/http/client.js';
import { type Fields, fieldsOf, itemsOf, omit } from '../../maps.js';

/** Gives a new object what depends on its cluster and on the time. */
export type Register = (object: KubeObject) => KubeObject;

/** Completes Nodes as a kubelet does when it registers. This comes after the hash, so `apply` sees no change in it. */
export async function registrationFor(client: Client, resource: Resource): Promise<Register> {
  if (resource !== NODES) return (object) => object;
  const isLocal = simulatedClusterAt(client.connection.target) !== undefined;
  const kubeletVersion = fakeKubeletVersion(await serverVersion(client));
  const sharedOnly = Object.keys(SHARED_ONLY_LABELS);

  return (node) => {
    const { metadata } = node;
    const status = fieldsOf(node.status);
    const nodeInfo = fieldsOf(status.nodeInfo);
    const time = timestamp(Date.now());
    // Autoscalers read the times of this condition. Each further field would slow every write.
    const dated = (condition: Fields): Fields =>
      condition.type === 'Ready'
        ? { lastHeartbeatTime: time, lastTransitionTime: time, ...condition }
        : condition;
    return {
      ...node,
      metadata: isLocal ? { ...metadata, labels: omit(metadata.labels ?? {}, sharedOnly) } : metadata,
      status: {
        ...status,
        ...declaredFeaturesFor(status, kubeletVersion),
        conditions: status.conditions && itemsOf(status.conditions).map(dated),
        ...(nodeInfo.kubeletVersion === UNKNOWN_KUBELET_VERSION && {
          nodeInfo: { ...nodeInfo, kubeletVersion },
        }),
      },
    };
  };
}
