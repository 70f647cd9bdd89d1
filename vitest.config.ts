import { defineConfig } from 'vitest/config';

export const COMMON = {
  setupFiles: ['test/support/compile-cache.ts', 'test/support/setup.ts'],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  maxWorkers: 2,
};

/** Stack tests share their workers' modules, which saves loading the service for each file. So their helpers keep no state. */
const stack = (name: string, include: string[]) => ({ test: { ...COMMON, name, include, isolate: false } });

export default defineConfig({
  test: {
    projects: [
      { test: { ...COMMON, name: 'core', include: ['test/{unit,infra,faults,released}/**/*.test.ts'] } },
      stack('stack', ['test/stack/*.test.ts', 'test/stack/{api,worker}/*.test.ts']),
      stack('integrations', ['test/stack/{cli,client,doors,files,tools,webhooks}/*.test.ts']),
    ],
  },
});
