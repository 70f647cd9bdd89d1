import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/{unit,stack,infra,faults,released}/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
