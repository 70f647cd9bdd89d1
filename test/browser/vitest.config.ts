import { defineConfig } from 'vitest/config';
import { COMMON } from '../../vitest.config.ts';

/** The tests that CI has no time for. */
const SLOW = ['test/browser/{chat-actions,examples,live}.test.ts'];

const project = (name: string, include: string[], exclude: string[] = []) => ({
  test: {
    ...COMMON,
    name,
    include,
    exclude,
    testTimeout: 240_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});

export default defineConfig({
  test: { projects: [project('quick', ['test/browser/*.test.ts'], SLOW), project('slow', SLOW)] },
});
