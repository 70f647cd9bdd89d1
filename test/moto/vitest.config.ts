import { defineConfig } from 'vitest/config';
import { COMMON } from '../../vitest.config.ts';

/** The core stack tests again, with moto in the place of the embedded DynamoDB, SQS and S3. */
export default defineConfig({
  test: {
    ...COMMON,
    include: ['test/stack/api/{runs,lifecycle}.test.ts', 'test/stack/worker/{memory,stopping}.test.ts'],
    globalSetup: ['test/moto/server.ts'],
    setupFiles: [...COMMON.setupFiles, 'test/moto/setup.ts'],
  },
});
