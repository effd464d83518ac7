import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    setupFiles: 'test/support/isolate.ts',
    // Loading the modules anew would cost each file seconds. Its HOME is its own all the same.
    isolate: false,
    // Files that use a control plane spend part of their time waiting for it.
    maxWorkers: 3,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 90_000, interval: 200 } },
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/{e2e,long,containers}/**'] },
      },
      {
        extends: true,
        test: {
          name: 'e2e',
          // The container tests share one engine, and each checks that nothing is left in it.
          ...(mode === 'containers' && { fileParallelism: false }),
          include: ['long', 'containers'].includes(mode)
            ? [`test/${mode}/*.test.ts`]
            : ['test/e2e/*.test.ts', 'examples/*.test.ts'],
          globalSetup: [
            'test/support/binaries.ts',
            'test/support/pool.ts',
            ...(mode === 'long' ? ['test/support/helm.ts'] : []),
            ...(mode === 'containers' ? ['test/containers/images.ts'] : []),
          ],
        },
      },
    ],
  },
}));
