import { expect, test } from 'vitest';
import { send } from '../../src/kube/http/client.js';
import { Writer } from '../../src/write/engine/writer.js';

test('a write takes a turn of the rate, and a read does not', async () => {
  const [sent, stopper] = [[], new AbortController()];
  const connection = {
    attempt: async ({ method }) => {
      sent.push(method);
      return { reply: {} };
    },
  };
  // There is one turn now, and the next is in a quarter of an hour.
  const writer = new Writer(connection, { rate: 0.001, signal: stopper.signal });
  const run = async (client) => {
    for (const method of ['GET', 'PATCH', 'GET', 'DELETE']) await send(client, { method, path: '/' });
    return 'updated';
  };
  const running = writer.run([{ kind: 'Node', name: 'a', run }]);
  await expect.poll(() => sent, { timeout: 5000 }).toEqual(['GET', 'PATCH', 'GET']);
  stopper.abort();
  await running;
});
