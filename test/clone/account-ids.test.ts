import { expect, test } from 'vitest';
import { output } from '../support/cli.js';
import { save } from '../support/files.js';
import { realNode, requesting, workload } from '../support/production.js';

test('labels that hold the id of a cloud account keep their pools apart, but not the id', async () => {
  const ids = {
    'example.com/aws': '123456789012',
    'gcp-project': 'acme-prod-4711',
    owner: 'sub-0a1b2c3d-0000-4000-8000-0123456789ab',
  };
  const web = workload(
    'Deployment',
    'web',
    1,
    requesting('1', { nodeSelector: { 'example.com/aws': '123456789012' } }),
  );
  const from = save('accounts.json', {
    kind: 'List',
    items: [realNode('one', { ...ids, project: 'search' }), web],
  });
  await output(['clone', '--from', from, '--workloads', '--out', 'accounts']);
  const rendered = await output('render -f accounts/fleet.yaml -o jsonl');
  expect(rendered).not.toMatch(/123456789012|acme-prod|0a1b2c3d/);
  expect(rendered.match(/"example.com\/aws":"account-1"/g)).toHaveLength(2);
  expect(rendered).toContain('"project":"search"');
});

test("a real cluster's odd quantity is written so that the clone still opens", async () => {
  const node = realNode('one', {}, { extra: { gpu: '1', 'ephemeral-storage': '20' } });
  const config = save('odd.yaml', await output(['clone', '--from', save('odd.json', node)]));
  expect(await output(['render', '-f', config])).toMatch(/ephemeral-storage: "?20e0/);
});
