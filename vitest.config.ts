import { defineConfig } from 'vitest/config';

export const COMMON = {
  setupFiles: ['test/support/compile-cache.ts', 'test/support/setup.ts'],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  maxWorkers: 2,
};

/** The stack tests that `npm test` has time for in its five minutes. */
const QUICK = ['test/stack/api/!(owners|activity).test.ts', 'test/stack/worker/{memory,rewind,stopping,trees}.test.ts'];

/** The stack tests that CI has no time for in its fifteen. */
const SLOW = [
  'test/stack/start.test.ts',
  'test/stack/cli/commands.test.ts',
  'test/stack/doors/{openapi,pausing}.test.ts',
  'test/stack/files/reading.test.ts',
  'test/stack/tools/{calls,examples,images,input,mcp,secrets-planted}.test.ts',
  'test/stack/worker/{compaction,many-deliverables,providers}.test.ts',
];
const SLOW_CORE = ['test/faults/kills.test.ts', 'test/infra/build.test.ts'];

const core = (name: string, include: string[], exclude: string[] = []) => ({
  test: { ...COMMON, name, include, exclude },
});

/** Stack tests share their workers' modules, which saves loading the service for each file. So their helpers keep no state. */
const stack = (name: string, include: string[], exclude: string[] = []) => ({
  test: { ...COMMON, name, include, exclude, isolate: false },
});

export default defineConfig({
  test: {
    projects: [
      core('core', ['test/{unit,infra,faults,released}/**/*.test.ts'], SLOW_CORE),
      stack('stack', QUICK),
      stack('integrations', ['test/stack/**/*.test.ts'], [...QUICK, ...SLOW]),
      core('slow-core', SLOW_CORE),
      stack('slow-stack', SLOW),
    ],
  },
});
