// These examples need programs that the tests do not have, so they are only planned.
import { expect, test } from 'vitest';
import { output } from '../support/cli.js';
import { manifestOf } from '../support/controllers.js';
import { inProject, saveAll } from '../support/files.js';

test.each([
  ['karpenter', 'pool: 1 NodePool'],
  ['cluster-autoscaler', 'web: 0 Deployments'],
  ['kueue', 'manifests: 2 ClusterQueues'],
])('the example on %s is valid, given a program and a manifest', async (name, contents) => {
  const given = [
    `--set=program=${process.execPath}`,
    `--set=manifest=${saveAll('install.yaml', ...manifestOf())}`,
  ];
  const printed = await output([
    'config',
    'validate',
    '-f',
    inProject('examples', name, 'scenario.yaml'),
    ...given,
  ]);
  expect(printed).toContain(contents);
  expect(printed).toContain('Its scenario is valid.');
});
