import { expect, test } from 'vitest';
import { parseQuantity } from '../../src/api/quantity.js';
import { reportResources } from '../../src/fleet/node/allocatable.js';

const machine = (cpu, memory, storage) => ({ cpu, memory, 'ephemeral-storage': storage });
const BIG = machine('16', '64Gi', '100Gi');

test.each([
  [
    'both reservations and both thresholds',
    machine('16', '32Gi', '100Gi'),
    {
      kubeReserved: machine('1000m', '2Gi', '1Gi'),
      systemReserved: machine('500m', '1Gi', '1Gi'),
      evictionHard: { 'memory.available': '500Mi', 'nodefs.available': '10%' },
    },
    machine('14500m', '29196Mi', '94489280352'),
  ],
  [
    'a real EKS node',
    machine('2', '3967480Ki', '20959212Ki'),
    { kubeReserved: machine('70m', '442Mi', '1Gi') },
    machine('1930m', '3412472Ki', '18242267924'),
  ],
  ['an empty map drops the default thresholds', BIG, { evictionHard: {} }, BIG],
  [
    '0% and 100% turn a signal off',
    BIG,
    { evictionHard: { 'memory.available': '100%', 'nodefs.available': '0%' } },
    BIG,
  ],
  [
    'merged default thresholds',
    BIG,
    { evictionHard: { 'nodefs.available': '1Gi' }, mergeDefaultEvictionSettings: true },
    machine('16', '65436Mi', '99Gi'),
  ],
  [
    'a CPU set replaces both reservations',
    BIG,
    { reservedSystemCPUs: '0-2,2,7', kubeReserved: { cpu: '1' } },
    { cpu: '12' },
  ],
  ['CPU 0 is one CPU', BIG, { reservedSystemCPUs: '0' }, { cpu: '15' }],
  [
    'hugepages come off memory',
    { memory: '8Gi', 'hugepages-1Gi': '2Gi' },
    undefined,
    { memory: '6Gi', 'hugepages-1Gi': '2Gi' },
  ],
  ['pods per core', BIG, { maxPods: 58, podsPerCore: 2 }, { pods: '32' }],
  ['maxPods of 0', BIG, { maxPods: 0 }, { pods: '110' }],
])('%s', (_, capacity, kubelet, expected) => {
  const { allocatable } = reportResources(capacity, kubelet);
  for (const [name, amount] of Object.entries(expected))
    expect(parseQuantity(allocatable[name]), name).toBe(parseQuantity(amount));
});
