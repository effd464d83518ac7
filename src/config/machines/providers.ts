// What the managed services make of a machine. The sources:
// - EKS: nodeadm/internal/kubelet/config.go in awslabs/amazon-eks-ami, and the user guide for the cap of managed node groups.
// - GKE Standard: "Plan node sizes" in its manual, and pkg/cloudprovider/gke/reserved.go in
//   GoogleCloudPlatform/cluster-autoscaler, whose bands are those that real nodes show.
// - AKS, from 1.29: articles/aks/node-resource-reservations.md in MicrosoftDocs/azure-aks-docs.
import type { TextMap } from '../../api/object.js';
import { quantityAsNumber } from '../../api/quantity.js';
import { versionHas } from '../../api/versions.js';
import { InputError } from '../../errors.js';
import { MiB } from '../../limits.js';
import { deepMerge } from '../../maps.js';
import type { ProviderName } from '../fleet/schema.js';
import type { NodeGroupSpec } from '../fleet/spec.js';
import { allPresets, type Cloud, DEFAULT_CAPACITY, type Preset, presetNamedIn } from './presets.js';

interface Machine {
  cores: number;
  /** The nominal memory, in MiB. */
  memory: number;
  /** The disk in GiB, as the node reports it. */
  disk: number;
  /** The pod limits of the machine's network, and of its kubelet. */
  slots: number;
  maxPods: number;
  kubeletVersion?: string;
}

interface Provider {
  cloud: Cloud;
  /** The share of nominal memory that the kernel keeps, beside `KERNEL_MIB`. It is fitted to real nodes, and errs high. */
  kernelShare: number;
  /** What a node reports of the service's default boot disk. */
  disk: string;
  maxPods: (cores: number, slots: number) => number;
  reserved: (machine: Machine) => TextMap;
  labels: (pool: string, preset: Preset | undefined) => TextMap;
}

type Service = Exclude<ProviderName, 'none'>;

const SERVICE_OF: Record<Cloud, Service> = { aws: 'eks', gcp: 'gke', azure: 'aks' };

/** The caps that EKS puts on a machine's own limit of pods. */
const POD_CAPS = [110, 250];

const KERNEL_MIB = 100;
const USUAL_CPU: Bands = [
  [1, 60],
  [2, 10],
  [4, 5],
  [Infinity, 2.5],
];

const PROVIDERS: Record<Service, Provider> = {
  eks: {
    cloud: 'aws',
    kernelShare: 0.04,
    disk: '20400Mi',
    maxPods: (cores, slots) => Math.min(slots, cores < 30 ? 110 : 250),
    reserved: ({ cores, slots }) => ({
      cpu: `${banded(cores, USUAL_CPU)}m`,
      memory: `${11 * slots + 255}Mi`,
      'ephemeral-storage': '1Gi',
    }),
    labels: (pool) => ({
      'eks.amazonaws.com/nodegroup': pool,
      'eks.amazonaws.com/capacityType': 'ON_DEMAND',
    }),
  },
  gke: {
    cloud: 'gcp',
    kernelShare: 0.018,
    disk: '96410Mi',
    maxPods: () => 110,
    reserved({ cores, memory, disk, maxPods, kubeletVersion }) {
      const shares: Bands = [
        [4000, 0.25],
        [8000, 0.2],
        [16_000, 0.1],
        [128_000, 0.06],
        [Infinity, 0.02],
      ];
      // The system takes this much of the boot disk, whose whole size is what counts.
      const bootDisk = Math.round((disk + 4.25) / 0.984);
      const [mostCpu, mostMemory] = versionHas(kubeletVersion, 'cappedGkeReservation')
        ? [1000, 15 * maxPods + 500]
        : [Infinity, Infinity];
      return {
        cpu: `${Math.min(mostCpu, banded(cores, USUAL_CPU) + (maxPods > 110 ? 400 : 0))}m`,
        memory: `${Math.min(mostMemory, memory <= 1000 ? 255 : banded(memory, shares))}Mi`,
        'ephemeral-storage': `${Math.floor(Math.min(bootDisk / 2, 6 + 0.35 * bootDisk, 100))}Gi`,
      };
    },
    labels: (pool, preset) => ({
      'cloud.google.com/gke-nodepool': pool,
      'cloud.google.com/gke-provisioning': 'standard',
      ...(preset && { 'cloud.google.com/machine-family': preset.name.replace(/-.*/, '') }),
      ...(preset?.accelerator && {
        'cloud.google.com/gke-gpu': 'true',
        'cloud.google.com/gke-accelerator': preset.accelerator,
      }),
    }),
  },
  aks: {
    cloud: 'azure',
    kernelShare: 0.019,
    disk: '126840Mi',
    maxPods: () => 250,
    reserved: ({ cores, memory, maxPods }) => ({
      cpu: `${banded(cores, [
        [1, 60],
        [2, 40],
        [4, 20],
        [Infinity, 10],
      ])}m`,
      memory: `${Math.floor(Math.min(20 * maxPods + 50, memory / 4))}Mi`,
    }),
    labels: (pool, preset) => ({
      agentpool: pool,
      'kubernetes.azure.com/agentpool': pool,
      'kubernetes.azure.com/mode': 'user',
      ...(preset?.capacity['nvidia.com/gpu'] && { 'kubernetes.azure.com/accelerator': 'nvidia' }),
    }),
  },
};

/** The group with the settings of its provider, which by default is that of its preset. What the group states itself still wins. */
export function withProvider(group: NodeGroupSpec, preset: Preset | undefined): NodeGroupSpec {
  const service = group.provider ?? (preset && SERVICE_OF[preset.cloud]);
  if (service === undefined || service === 'none') return group;
  const { cloud, kernelShare, disk, maxPods: limitOf, reserved, labels } = PROVIDERS[service];
  if (preset && preset.cloud !== cloud)
    throw new InputError(`${service} has no machines of the type ${preset.name}`);
  const sizes: TextMap = {
    ...DEFAULT_CAPACITY,
    'ephemeral-storage': disk,
    ...preset?.capacity,
    ...group.capacity,
  };
  const amount = (resource: string): number => quantityAsNumber(sizes[resource] ?? '0');
  // Memory a little under that of the type is what a real node of that type reports.
  const ofType = quantityAsNumber(preset?.capacity.memory ?? '0');
  const memory =
    (amount('memory') > 0.9 * ofType ? Math.max(amount('memory'), ofType) : amount('memory')) / MiB;
  const cores = amount('cpu');
  // A node that reports a cap does not tell how many pods its machine allows, on which EKS bases its reservation.
  const isCapped = service === 'eks' && POD_CAPS.includes(amount('pods'));
  const machine = isCapped ? (preset ?? presetNamedIn(group.labels) ?? similarPreset(cores)) : undefined;
  const slots = machine ? Number(machine.capacity.pods) : amount('pods');
  const maxPods =
    group.kubeletConfiguration?.maxPods || (group.capacity?.pods ? amount('pods') : limitOf(cores, slots));
  const kubeReserved = reserved({
    cores,
    memory,
    slots,
    maxPods,
    disk: amount('ephemeral-storage') / MiB / 1024,
    kubeletVersion: group.kubeletVersion,
  });
  const capacity = {
    'ephemeral-storage': disk,
    ...(preset && { memory: `${Math.floor(memory * (1 - kernelShare)) - KERNEL_MIB}Mi` }),
  };
  // A group with kubelet settings and no provider is taken to be self-managed.
  const isManaged = group.provider !== undefined || !group.kubeletConfiguration;
  const defaults = isManaged
    ? { capacity, kubeletConfiguration: { maxPods, kubeReserved }, labels: labels(group.name, preset) }
    : { capacity };
  return deepMerge<Partial<NodeGroupSpec>>(defaults, group) as NodeGroupSpec;
}

/** The smallest machine of AWS's general-purpose families that has so many cores, or else its largest. */
function similarPreset(cores: number): Preset | undefined {
  const general = allPresets()
    .filter((preset) => preset.cloud === 'aws' && preset.name.startsWith('m'))
    .sort((a, b) => Number(a.capacity.cpu) - Number(b.capacity.cpu));
  return general.find(({ capacity }) => Number(capacity.cpu) >= cores) ?? general.at(-1);
}

export function isOfferedBy(provider: ProviderName, { cloud }: Preset): boolean {
  return provider === 'none' || PROVIDERS[provider].cloud === cloud;
}

/** Bands of a reservation: where each ends, and what one unit in it reserves. */
type Bands = [end: number, rate: number][];

function banded(amount: number, bands: Bands): number {
  const costs = bands.map(
    ([end, rate], index) => Math.max(0, Math.min(amount, end) - (bands[index - 1]?.[0] ?? 0)) * rate,
  );
  return Math.floor(costs.reduce((sum, cost) => sum + cost, 0));
}
