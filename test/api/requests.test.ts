import { expect, test } from 'vitest';
import { requestsOf } from '../../src/api/requests.js';

const wants = (cpu, more = {}) => ({ resources: { requests: { cpu } }, ...more });

test.each([
  [{ containers: [wants('1'), wants('500m')] }, 1.5],
  [{ containers: [wants('1')], initContainers: [wants('3')] }, 3],
  [{ containers: [wants('1')], initContainers: [wants('1', { restartPolicy: 'Always' }), wants('3')] }, 4],
  [
    {
      containers: [wants('1')],
      initContainers: [wants('2', { restartPolicy: 'Always' })],
      overhead: { cpu: '1' },
    },
    4,
  ],
])('a pod requests what the scheduler counts: %#', (spec, cpu) => expect(requestsOf({ spec }).cpu).toBe(cpu));
