import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  root: join(import.meta.dirname, '../..'),
  test: {
    include: ['test/deployed/*.test.ts'],
    setupFiles: ['test/support/compile-cache.ts', 'test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
