// Control planes that test files use in turn. A file has one to itself, so no two tests can disturb each other.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const HELD = '.held';

export default function setup() {
  const pool = (process.env.TEST_POOL = realpathSync(mkdtempSync(join(tmpdir(), 'fake-nodes-pool-'))));
  return async () => {
    for (const home of readdirSync(pool).filter((name) => !name.endsWith(HELD))) {
      const env = { HOME: pool, FAKE_NODES_HOME: join(pool, home) };
      await execa(process.execPath, ['dist/bin/fake-nodes.js', 'cluster', 'down'], { env });
    }
    rmSync(pool, { recursive: true });
  };
}

/** The first home that no file holds, and the function that gives it back. It may have a running cluster already. */
export function takeHome() {
  for (let index = 0; ; index++) {
    const home = join(process.env.TEST_POOL, String(index));
    // Only the process that made the folder gets its path back.
    if (mkdirSync(home + HELD, { recursive: true }))
      return { home, release: () => rmSync(home + HELD, { recursive: true }) };
  }
}
