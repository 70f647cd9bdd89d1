import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../../package.json' with { type: 'json' };
import { DOCUMENT_READER } from './bundle.ts';
import { licenceNotices } from './notices.ts';
import { publish } from './publish.ts';

const root = resolve(import.meta.dirname, '../..');

/** What each folder of dist/ holds. All that is not the installer's to provide is bundled. */
const BUNDLES: Record<string, BuildOptions> = {
  client: {
    entryPoints: ['shared/client/index.ts', 'shared/client/ai-sdk.ts', 'shared/client/langchain.ts'],
    platform: 'neutral',
    target: 'es2022',
    // The three share one SubthreadError, so that `instanceof` holds.
    splitting: true,
    external: Object.keys(manifest.peerDependencies),
  },
  cdk: {
    entryPoints: ['infra/aws/index.ts'],
    // Most CDK apps and their Jest tests are CommonJS, and an ES module can import it too.
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    define: { 'import.meta.url': '__filename' },
    external: Object.keys(manifest.peerDependencies),
  },
  cli: {
    entryPoints: [{ in: 'infra/cli/main.ts', out: 'main' }, DOCUMENT_READER],
    splitting: true,
    mainFields: ['module', 'main'],
    // Node 20 has no node:sqlite.
    alias: { 'node:sqlite': './infra/build/package-sqlite.ts' },
    // The SDK is bundled, so what its later releases will need is no concern of the installer's.
    define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
    // These load native code.
    external: ['dynalite', 'libsql'],
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    minify: true,
    keepNames: true,
    lineLimit: 500,
  },
};

async function bundle(name: string, options: BuildOptions): Promise<void> {
  const outdir = join(root, 'dist', name);
  const common: BuildOptions = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20', format: 'esm' };
  const { outputFiles, metafile } = await build({ ...common, ...options, outdir, write: false, metafile: true });
  await publish(outdir, [
    { name: 'THIRD-PARTY-NOTICES.txt', contents: Buffer.from(await licenceNotices(root, metafile)) },
    ...outputFiles.map(({ path, contents }) => ({ name: basename(path), contents })),
  ]);
}

async function declareTypes(): Promise<void> {
  await rm(join(root, 'dist/types'), { recursive: true, force: true });
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  await promisify(execFile)(process.execPath, [tsc, '-p', join(import.meta.dirname, 'package-types.json')]);
  // The construct's types must say what its bundle is.
  await writeFile(join(root, 'dist/types/infra/package.json'), '{ "type": "commonjs" }\n');
}

const bin = join(root, manifest.bin.subthread);
// In a clone, npm prepares the package again for each `npx subthread`.
if (process.env.npm_command === 'exec' && existsSync(bin)) process.exit();

await Promise.all([
  import('./index.ts'),
  declareTypes(),
  ...Object.entries(BUNDLES).map(([name, options]) => bundle(name, options)),
]);
await chmod(bin, 0o755);
