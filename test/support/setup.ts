import * as fc from 'fast-check';
import { offlineEnvironment } from './environment.ts';

const offline = offlineEnvironment();
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, offline);

fc.configureGlobal({ seed: 20261225 });
