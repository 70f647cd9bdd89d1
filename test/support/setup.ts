import { enableCompileCache, flushCompileCache } from 'node:module';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { offlineEnvironment } from './environment.ts';

const offline = offlineEnvironment();
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, offline);

// Halves the time that each test file, and each command that a test starts, takes to load the service.
process.env.NODE_COMPILE_CACHE = join(import.meta.dirname, '../../node_modules/.cache/compiled');
enableCompileCache(process.env.NODE_COMPILE_CACHE);
afterAll(() => flushCompileCache());

fc.configureGlobal({ seed: 20261225 });
