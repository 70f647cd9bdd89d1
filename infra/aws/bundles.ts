import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The functions that work on the service's data. */
export const FUNCTION_NAMES = ['api', 'stream', 'worker', 'janitor', 'webhooks'] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

export const BUNDLE_NAMES = [...FUNCTION_NAMES, 'console'] as const;
export type BundleName = (typeof BUNDLE_NAMES)[number];

/** Goes through the `imports` of package.json, so it holds wherever in the package this code is bundled to. */
export function bundleFolder(name: BundleName): string {
  try {
    return dirname(createRequire(import.meta.url).resolve(`#functions/${name}`));
  } catch (cause) {
    throw new Error(`The ${name} function is not built; run "npm run build".`, { cause });
  }
}
