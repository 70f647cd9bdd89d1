import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, readdir, readFile, stat, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { DOCUMENT_LIMITS } from '../../functions/worker/files/documents/types.ts';
import { bundleFunction } from '../../infra/build/bundle.ts';
import { publish } from '../../infra/build/publish.ts';
import { once as lazily } from '../../shared/runtime/once.ts';
import { tempFolder } from '../support/temp-folder.ts';
import { buildFunctions, ROOT, run } from './template.ts';

const workerBundle = lazily(() => bundleFunction(ROOT, 'worker'));

const files = (texts: Record<string, string>) =>
  Object.entries(texts).map(([name, text]) => ({ name, contents: Buffer.from(text) }));

test('a build replaces what changed, removes what is stale and does not touch the rest', async () => {
  const folder = tempFolder();
  const out = join(folder, 'out');
  await publish(out, files({ same: 'a', changed: 'b', stale: 'c' }));
  const { ino, mtimeMs } = await stat(join(out, 'same'));

  const next = files({ same: 'a', changed: 'B', added: 'd' });
  await publish(out, next);

  expect((await readdir(out)).sort()).toEqual(['added', 'changed', 'same']);
  expect(await readFile(join(out, 'changed'), 'utf8')).toBe('B');
  expect(await stat(join(out, 'same'))).toMatchObject({ ino, mtimeMs });
});

test('builds at the same time each end with every file whole', async () => {
  const folder = tempFolder();
  const out = join(folder, 'out');
  const text = 'x'.repeat(1_000_000);
  const buildAndRead = async () => {
    await publish(out, files({ chunk: text, index: text }));
    return Promise.all((await readdir(out)).map(async (name) => (await readFile(join(out, name))).length));
  };
  for (const sizes of await Promise.all(Array.from({ length: 8 }, buildAndRead))) {
    expect(sizes).toEqual([text.length, text.length]);
  }
  expect(await readdir(folder)).toEqual(['out']);
});

test.each([
  ['report.pdf', 'Dairy report'],
  ['report.docx', 'Dairy report'],
  ['sales.xlsx', '2024-02-01'],
  ['talk.pptx', 'Dairy plan'],
])("the worker's bundle reads %s with no package beside it", async (name, text) => {
  const folder = join(tempFolder(), 'worker');
  await publish(folder, await workerBundle());
  const bytes = await readFile(join(ROOT, 'test/stack/files/samples', name));
  const asked = JSON.stringify({ size: bytes.length, limits: DOCUMENT_LIMITS });
  const reader = fork(join(folder, 'document-reader.mjs'), [asked], { execArgv: [], silent: true });
  reader.stdin.end(bytes);
  expect(await once(reader, 'message')).toContainEqual(
    expect.objectContaining({ text: expect.stringContaining(text) }),
  );
});

test('bundled into an installed package, the construct finds the functions beside it', async () => {
  await buildFunctions();
  const folder = tempFolder();
  const installed = join(folder, 'node_modules/subthread');
  await mkdir(installed, { recursive: true });
  await cp(join(ROOT, 'package.json'), join(installed, 'package.json'));
  const peers = ['aws-cdk-lib', 'constructs'];
  for (const peer of peers) await symlink(join(ROOT, 'node_modules', peer), join(folder, 'node_modules', peer));
  await build({
    entryPoints: [join(ROOT, 'infra/aws/index.ts')],
    outfile: join(installed, 'dist/cdk.js'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: peers,
  });
  const app = `
    import { App, Stack } from 'aws-cdk-lib';
    import { Subthread } from './node_modules/subthread/dist/cdk.js';
    const { functions } = new Subthread(new Stack(new App({ outdir: 'out' }), 'Company'), 'Agents');
    console.log(functions.worker.node.findChild('Code').node.findChild('Stage').sourcePath);`;
  const runApp = () => run(process.execPath, ['--input-type=module', '--eval', app], { cwd: folder });

  await expect(runApp()).rejects.toThrow('is not built; run "npm run build"');
  await cp(join(ROOT, 'dist/functions'), join(installed, 'dist/functions'), { recursive: true });
  expect((await runApp()).stdout.trim()).toMatch(/node_modules.subthread.dist.functions.worker$/);
});
