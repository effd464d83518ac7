// Gives each test file a HOME of its own, and no way to find the developer's clusters.
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll } from 'vitest';

for (const name of Object.keys(process.env)) {
  if (
    /^(KUBE|KIND_|FAKE_NODES_(?!CACHE_DIR)|npm_command$|NODE_EXTRA_CA_CERTS$|SSL_CERT_|(https?|no|all)_proxy$)/i.test(
      name,
    )
  )
    delete process.env[name];
}
const home = (process.env.HOME = realpathSync(mkdtempSync(join(tmpdir(), 'fake-nodes-test-'))));
process.chdir(home);
// The control planes then spend less of the suite's time on garbage collection.
process.env.GOGC = '400';
fc.configureGlobal({ seed: 20261225, numRuns: 200 });

afterAll(async () => {
  const clusters = join(home, '.fake-nodes/clusters');
  for (const name of existsSync(clusters) ? readdirSync(clusters).filter((name) => !name.includes('.')) : [])
    await (await import('./cli.js')).output(['cluster', 'down', '--cluster', name]);
  rmSync(home, { recursive: true, force: true });
});
