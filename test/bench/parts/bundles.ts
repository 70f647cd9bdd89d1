import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { ROOT, run } from '../../infra/template.ts';
import { offlineEnvironment } from '../../support/environment.ts';
import { atMost, type Findings, show } from '../report/figure.ts';
import { inOrder, median, range } from '../report/statistics.ts';
import { bundle } from '../rig/bundled.ts';
import { temporaryFolder } from '../rig/folder.ts';
import { perform, startRig } from '../rig/rig.ts';
import { SUBTHREAD } from '../rig/subjects.ts';

/** An import makes clients and sends nothing. */
const SETTINGS = {
  SUBTHREAD_TABLE: 'table',
  SUBTHREAD_BUCKET: 'bucket',
  SUBTHREAD_QUEUE_URL: 'http://127.0.0.1/queue',
};

async function clientBytes(): Promise<number> {
  const entryPoints = [join(ROOT, 'shared/client/index.ts')];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', minify: true, write: false });
  return gzipSync(outputFiles[0].contents).length;
}

async function importMs(file: string): Promise<number> {
  const script =
    'const began = performance.now(); await import(process.argv[1]); console.log(performance.now() - began);';
  const env = { ...offlineEnvironment(), ...SETTINGS };
  return Number((await run(process.execPath, ['--input-type=module', '-e', script, file], { env })).stdout);
}

async function importTimes(rounds: number): Promise<number[]> {
  await using folder = await temporaryFolder();
  const files = [
    await bundle('api', join(folder.path, 'api')),
    await bundle('../test/bench/rig/two-clients', join(folder.path, 'two')),
  ];
  const times = await inOrder(range(1, rounds), () => inOrder(files, importMs));
  return files.map((_, at) => median(times.map((round) => round[at])));
}

async function providersLoaded(): Promise<string[]> {
  await using rig = await startRig([SUBTHREAD]);
  const worker = await rig.open({ ...SUBTHREAD, module: new URL('../rig/loaded.ts', import.meta.url) });
  await perform(worker, 'one', 1);
  const { value } = await worker.call('providers');
  if (!value.includes('@ai-sdk/openai-compatible')) throw new Error('The provider in use was not seen to load');
  return value;
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const [api, clients] = await importTimes(quick ? 3 : 31);
  const ratio = atMost("The api bundle's import time, against its two AWS clients'", api / clients, {
    limit: 1.5,
    goal: 1.2,
    unit: '×',
  });
  return {
    figures: [
      atMost('The client, minified and gzipped', (await clientBytes()) / 1024, { limit: 15, unit: ' KB' }),
      { ...ratio, result: `${ratio.result} (${show(api)} and ${show(clients)} ms)` },
      atMost('Provider packages loaded by a worker that uses one', (await providersLoaded()).length, { limit: 1 }),
    ],
  };
}
