import { expect, test } from 'vitest';
import { patch, post, remove } from '../../src/kube/operations.js';

test.each([
  ['coordination.k8s.io/v1', expect.stringContaining('protobuf')],
  ['wardle.example.com/v1', undefined],
])('a write to %s asks for protobuf only where the server is sure to have it', async (apiVersion, accept) => {
  const accepts = [];
  const client = { connection: { attempt: async (request) => ({ reply: accepts.push(request.accept) }) } };
  const [resource, metadata] = [{ apiVersion, plural: 'things' }, { name: 'a' }];
  await post(client, resource, { metadata });
  await patch(client, resource, metadata, { type: 'merge', body: {} });
  await remove(client, resource, metadata);
  expect(accepts).toEqual([accept, accept, accept]);
});
