import { basename } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { licenceNotices } from './notices.ts';
import type { BuiltFile } from './publish.ts';

const ENTRY = 'index.mjs';

/** The program that the worker starts to read a document. The worker looks for it beside its own code. */
export const DOCUMENT_READER = { in: 'functions/worker/files/documents/document-reader.ts', out: 'document-reader' };

/** A library that imports zod whole brings its messages in every language: a quarter of what the worker would load. */
const englishZod: Plugin = {
  name: 'english-zod',
  setup({ onLoad }) {
    const filter = /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/;
    onLoad({ filter }, () => ({ contents: "export { default as en } from './en.js';" }));
  },
};

/** All that one Lambda needs, the AWS SDK included. The entry file comes last, after the chunks that it names. */
export async function bundleFunction(root: string, name: string): Promise<BuiltFile[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [{ in: `functions/${name}/index.ts`, out: 'index' }, ...(name === 'worker' ? [DOCUMENT_READER] : [])],
    outdir: `dist/functions/${name}`,
    outExtension: { '.js': '.mjs' },
    write: false,
    metafile: true,
    bundle: true,
    platform: 'node',
    target: 'node24',
    format: 'esm',
    // Each dynamic import becomes a chunk that a cold start does not parse.
    splitting: true,
    // The SDK's ES modules can be tree-shaken; its CommonJS ones cannot.
    mainFields: ['module', 'main'],
    // Bundled CommonJS packages still require Node's built-in modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    plugins: [englishZod],
    minify: true,
    // Both keep a logged stack trace readable.
    keepNames: true,
    lineLimit: 500,
  });
  const files = outputFiles.map(({ path, contents }) => ({ name: basename(path), contents }));
  return [
    { name: 'THIRD-PARTY-NOTICES.txt', contents: Buffer.from(await licenceNotices(root, metafile)) },
    ...files.filter((file) => file.name !== ENTRY),
    ...files.filter((file) => file.name === ENTRY),
  ];
}
