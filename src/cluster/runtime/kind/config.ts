// What kind is asked to make of a cluster's settings, and which settings it cannot follow. These functions only decide.
import { overlap, parseRange } from '../../../api/addresses.js';
import type { TextMap } from '../../../api/object.js';
import { KUBERNETES_VERSION } from '../../../api/versions.js';
import type { KwokctlOptions } from '../../../config/kwok/schema.js';
import { InputError } from '../../../errors.js';
import { mapValues } from '../../../maps.js';
import { message, option } from '../../../message.js';
import { commaList } from '../../../yaml/scalars.js';
import { trimSlash } from '../../binaries/sources.js';
import { extraArgsOf, type Server } from '../../components/components.js';
import { featureGates, runtimeConfig, TUNING } from '../../components/flags.js';
import { leaseSecondsOf } from '../../size.js';
import type { ClusterSettings, ClusterState } from '../../state.js';

/** The addresses of the pods that really run. */
export const REAL_POD_RANGE = '10.244.0.0/24';

/** The controller manager's default. With less, the real node would turn NotReady between two renewals of its lease. */
const LEAST_GRACE_SECONDS = 50;

/** Refuses what a cluster in kind cannot do. */
export function checkKindSettings(settings: ClusterSettings): void {
  const { kwok, kwokctl, scheduler, componentsPatches } = settings;
  const reasons = [
    kwok.manageAllNodes && 'manageAllNodes would take over its real node',
    [kwokctl.disableKubeScheduler, kwokctl.disableKubeControllerManager].includes(true) &&
      'its own pods need the scheduler and the controller manager. Run your scheduler beside them, under another name',
    kwok.cidr &&
      commaList(parseRange)(kwok.cidr).some((range) => overlap(range, parseRange(REAL_POD_RANGE))) &&
      `cidr overlaps ${REAL_POD_RANGE}, from which real pods get their addresses`,
    kwokctl.kubeAuthorization === false && 'its real node needs RBAC',
    scheduler && 'its scheduler is a static pod, which takes no config from this machine',
    kwokctl.kubeAuditPolicy && 'its API server is a static pod, which cannot read kubeAuditPolicy',
    kwokctl.prometheusPort &&
      'its servers listen inside the node, where no Prometheus of ours could scrape them',
    componentsPatches.some(
      ({ extraEnvs, extraVolumes = [] }) => extraEnvs.length + extraVolumes.length > 0,
    ) && 'its servers take extraArgs, but no extraEnvs or extraVolumes',
  ];
  const reason = reasons.find(Boolean);
  if (reason)
    throw new InputError(`these settings cannot be used with the runtime kind: ${reason}`, {
      fix: message`For a cluster with no real node, choose another ${option('runtime')}`,
    });
}

/** The node's image, named as in kwok. Undefined leaves the choice to kind, which knows the image that suits it. */
export function nodeImageOf({
  kindNodeImage,
  kindNodeImagePrefix: prefix,
  kubeVersion,
}: KwokctlOptions): string | undefined {
  if (kindNodeImage !== undefined || (prefix ?? kubeVersion) === undefined) return kindNodeImage;
  return `${trimSlash(prefix ?? 'docker.io/kindest')}/node:v${kubeVersion ?? KUBERNETES_VERSION}`;
}

/** kind's own config for a cluster of one node. */
export function kindConfigOf(state: ClusterState): object {
  const { kwokctl } = state.settings;
  const flags = flagsOf(state);
  const extraArgs = (server: keyof typeof flags): { extraArgs: TextMap } => ({
    extraArgs: {
      ...mapValues(flags[server], String),
      ...Object.fromEntries(
        extraArgsOf(state.settings, server).map(({ key, value }) => [key, value || 'true']),
      ),
    },
  });
  // Given no apiVersion, kind converts the patch to whichever form the node's kubeadm reads.
  const kubeadm = {
    kind: 'ClusterConfiguration',
    etcd: { local: extraArgs('etcd') },
    apiServer: extraArgs('kube-apiserver'),
    controllerManager: extraArgs('kube-controller-manager'),
    scheduler: extraArgs('kube-scheduler'),
  };
  return {
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    kind: 'Cluster',
    nodes: [{ role: 'control-plane', image: nodeImageOf(kwokctl) }],
    networking: {
      apiServerAddress: '127.0.0.1',
      apiServerPort: state.ports['kube-apiserver'],
      podSubnet: REAL_POD_RANGE,
      // kindnet watches every node and pod, and crashes at a node to which it cannot add a route. `real-node.ts` replaces it.
      disableDefaultCNI: true,
    },
    featureGates: mapValues(pairsIn(featureGates(kwokctl)), (value) => value.toLowerCase() === 'true'),
    runtimeConfig: pairsIn(runtimeConfig(kwokctl)),
    kubeadmConfigPatches: [JSON.stringify(kubeadm)],
  };
}

function flagsOf(
  state: ClusterState,
): Record<Exclude<Server, 'prometheus'>, Record<string, string | number | boolean>> {
  return {
    ...TUNING,
    'kube-apiserver': {
      ...TUNING['kube-apiserver'],
      'enable-admission-plugins': `NodeRestriction,${TUNING['kube-apiserver']['enable-admission-plugins']}`,
      // A fake node's made-up address may be that of a real machine. Only the real node's name resolves.
      'kubelet-preferred-address-types': 'Hostname',
    },
    'kube-controller-manager': {
      ...TUNING['kube-controller-manager'],
      'node-monitor-grace-period': `${Math.max(LEAST_GRACE_SECONDS, leaseSecondsOf(state))}s`,
      // It would hand the real pods' addresses to fake nodes, and run out of them.
      'allocate-node-cidrs': false,
    },
  };
}

/** Reads a list such as `a=true,b=false`. A name alone means true, as it does to the API server. */
function pairsIn(list = ''): TextMap {
  const pairs = list.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  return Object.fromEntries(pairs.flatMap(([name, value = 'true']) => (name ? [[name, value]] : [])));
}
