import { expect, test } from 'vitest';
import {
  createFleet,
  defineFleet,
  deleteFleet,
  failNodes,
  fleetStatus,
  InputError,
  recoverNodes,
  simulate,
  startCluster,
} from '../../src/index.js';

test.each([
  ['concurrency: expected', async () => createFleet(await defineFleet({}, { count: 1 }), { concurrency: 0 })],
  ['expected a fleet', () => createFleet({})],
  ['not a valid name', () => deleteFleet('a,b')],
  ['Did you mean "nodes"?', () => defineFleet({ node: [] })],
  ['say which nodes', () => failNodes({})],
  ['not both', () => failNodes({ count: 1, percent: 1 })],
  ['percent: expected', () => failNodes({ percent: 101 })],
  ['selector: the value is empty', () => failNodes({ selector: '' })],
  ['Did you mean "zone"?', () => recoverNodes({ zones: ['a'] })],
  ['Did you mean "fleet"?', () => failNodes({ name: 'shop', percent: 50 })],
  ['dryRun: deleteFleet has no such option', () => deleteFleet('shop', { dryRun: true })],
  [
    'dryRun: createFleet has no such option',
    async () => createFleet(await defineFleet({}), { dryRun: true }),
  ],
  ['prerequisites: expected true or false', () => deleteFleet('shop', { prerequisites: 'no' })],
  ['namespace: fleetStatus has no such option', () => fleetStatus({ namespace: 'shop' })],
  ['timeoutMs needs wait', () => failNodes({ count: 1, timeoutMs: 5 })],
  ['seed needs count or percent', () => failNodes({ zone: 'a', seed: 5 })],
  ['seed is for Stages', () => simulate({ seed: 5 })],
  ['rules[0].runTime: expected a duration', () => startCluster({ lifecycle: { rules: [{ runTime: 5 }] } })],
  ['Did you mean "rules"?', () => simulate({ lifecycle: { rule: [] } })],
])('%s', async (message, attempt) => {
  const error = await attempt().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});
