import { expect, test } from 'vitest';
import { parseTrack, parseWaitCondition } from '../../src/api/wait-condition.js';

const object = {
  metadata: { generation: 2, labels: { 'app.io/name': 'db' } },
  status: {
    phase: 'Healthy state',
    instances: 0,
    conditions: [
      { type: 'Ready', status: 'True', observedGeneration: 2 },
      { type: 'Degraded', status: 'False', reason: 'AllWell' },
      { type: 'Synced', status: 'True', observedGeneration: 1 },
    ],
  },
};

test.each([
  ['condition=Ready', undefined],
  ['condition=ready=true', undefined],
  ['condition=Degraded=False', undefined],
  ['condition=Degraded', 'its condition Degraded is False (AllWell)'],
  ['condition=Synced', 'its controller has not seen its latest change'],
  ['condition=Other', 'it has no condition Other'],
  ['jsonpath={.status.phase}=Healthy state', undefined],
  ["jsonpath='{.status.phase}'=Healthy state", undefined],
  ['jsonpath={status.phase}=Failed', 'its status.phase is not Failed'],
  ['jsonpath={.status.instances}=0', undefined],
  ['jsonpath={.status.instances}', undefined],
  ['jsonpath={.status.url}', 'it has no .status.url'],
  ['jsonpath={.status.constructor}', 'it has no .status.constructor'],
  ['jsonpath={.status.conditions[1].reason}=AllWell', undefined],
  ['jsonpath={.status.conditions[?(@.type=="Ready")].status}=True', undefined],
  ['jsonpath={.status.conditions[*].status}=True', 'its .status.conditions[*].status is not True'],
  [String.raw`jsonpath={.metadata.labels.app\.io/name}=db`, undefined],
])('%s gives the obstacle %s', (state, obstacle) => expect(parseWaitCondition(state)(object)).toBe(obstacle));

test.each([
  ['databases', 'expected RESOURCE:STATE'],
  ['databases:Ready', 'expected a state such as condition=Ready'],
  ['databases:delete', 'expected a state such as condition=Ready'],
  ['databases:jsonpath={..phase}', 'cannot read'],
  [`databases:jsonpath={${'.a'.repeat(1000)}}`, 'longer than the limit'],
])('%.40s is refused', (text, message) => expect(() => parseTrack(text)).toThrow(message));
