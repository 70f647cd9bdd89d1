import { defineConfig } from 'vitest/config';
import { COMMON } from '../../vitest.config.ts';

/** The stack against real servers. Inference is slow on a CPU, so one test runs at a time and may take minutes. */
export default defineConfig({
  test: {
    ...COMMON,
    include: ['test/model/*.test.ts'],
    globalSetup: ['test/model/rig/install.ts'],
    fileParallelism: false,
    maxWorkers: 1,
    testTimeout: 600_000,
    hookTimeout: 300_000,
    reporters: ['verbose'],
  },
});
