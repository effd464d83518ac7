import { createServer } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { download } from '../../src/cluster/binaries/download.js';
import { inHome } from '../support/files.js';
import { listen } from '../support/proxy.js';

test.each(['/sums', '/etcd'])(
  'the deadline ends a download that stalls in %s, also after garbage collection',
  async (stalled) => {
    let hasStalled = false;
    const mirror = createServer(({ url }, response) =>
      url === stalled ? response.write('a', () => (hasStalled = true)) : response.end('0'.repeat(64)),
    );
    const origin = `http://127.0.0.1:${await listen(mirror)}`;
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    const ending = download({ url: `${origin}/etcd`, sums: `${origin}/sums` }, inHome('etcd')).catch(String);
    await expect.poll(() => hasStalled).toBe(true);
    setFlagsFromString('--expose-gc');
    for (let n = 0; n < 3; n++) await setImmediate(runInNewContext('gc')());
    const [expire] = timers.mock.calls.find(([, ms]) => ms === 20 * 60_000);
    expire();
    expect(await ending).toContain(`${origin}${stalled}`);
  },
);
