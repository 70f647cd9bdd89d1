import { randomBytes } from 'node:crypto';
import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { publish } from '../../../infra/build/publish.ts';
import { type FileBytes, SubthreadClient } from '../../../shared/client/index.ts';
import { ROOT, run } from '../../infra/template.ts';
import { makePdf, pageOf } from '../../stack/files/samples.ts';
import { offlineEnvironment } from '../../support/environment.ts';
import { startProvider } from '../../support/providers/index.ts';
import { startTestStack } from '../../support/stack.ts';
import { atMost, type Figure, type Findings, MB, show } from '../report/figure.ts';
import { inOrder, median, range } from '../report/statistics.ts';
import { temporaryFolder } from '../rig/folder.ts';
import { remote } from '../rig/remote.ts';
import { perform, startRig } from '../rig/rig.ts';
import { SUBTHREAD } from '../rig/subjects.ts';
import { hire } from '../rig/subthread.ts';

const WORKER_MB = 1024;
const SAMPLE_MS = 100;
/** The last commit before uploads and documents. */
const FIRST_RELEASE = '81d15d3';
/** Two runs of the same code differ by about this much. */
const NOISE = 1.05;

function textFile(bytes: number): FileBytes {
  return { name: 'server.log', data: Buffer.alloc(bytes, '2025-01-01 12:00:00 café served in 12 ms\n') };
}

/** Pages of dense text, and random bytes in the place of pictures. */
function pdfFile(pages: number, bytes: number): FileBytes {
  const lines = (page: number) =>
    range(1, 60).map((line) => `Clause ${page}.${line}: ${'the goods arrive by noon, '.repeat(4)}`);
  const streams = range(1, pages).map((page) => pageOf(...lines(page)));
  return { name: 'terms.pdf', data: makePdf(streams, randomBytes(bytes - makePdf(streams).length)) };
}

/** The resident memory of a process's children, in bytes. */
async function childrenBytes(pid: number): Promise<number> {
  const { stdout } = await run('ps', ['-A', '-o', 'ppid=,rss=']);
  const rows = stdout
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/).map(Number));
  return rows.reduce((sum, [parent, kibibytes]) => sum + (parent === pid ? kibibytes * 1024 : 0), 0);
}

/** One run, whose model is shown the file's start and reads on twice. The upload goes through another process. */
async function workerMegabytes(file: FileBytes, laterOffset: number): Promise<number> {
  await using owned = new AsyncDisposableStack();
  const { path: folder } = owned.use(await temporaryFolder());
  const emulators = owned.use(await remote(new URL('../rig/emulators.ts', import.meta.url), { folder }));
  const { dynamodb, fauxqs } = (await emulators.call('urls')).value;
  const offsets = [150_000, laterOffset];
  const model = owned.adopt(await startProvider('openai', { record: false }), ({ close }) => close());
  model.reply = ({ results }) => {
    if (results.some(({ text, isError }) => isError || text.length < 100))
      return `A page was not read: ${results[0].text}`;
    return offsets.length > 0
      ? { calls: [{ name: 'read_more', input: { id: file.name, offset: offsets.shift() } }] }
      : 'Read.';
  };
  const urls = { SUBTHREAD_DYNAMODB_URL: dynamodb, SUBTHREAD_S3_URL: fauxqs, SUBTHREAD_SQS_URL: fauxqs };
  const env = { ...urls, ...model.env, SUBTHREAD_MODEL: model.model, SUBTHREAD_LEASE_SECONDS: '60' };

  const front = owned.adopt(await startTestStack({ env }), ({ stop }) => stop());
  await front.poller.pause();
  await hire(front);
  const worker = owned.use(
    await remote(new URL('../rig/worker.ts', import.meta.url), { env, data: join(folder, 'worker') }),
  );
  const pid = (await worker.call('pid')).value;

  const client = new SubthreadClient(front);
  const uploaded = await client.files.upload('t', file);
  let readers = 0;
  let isWorking = true;
  const asked = { thread: 't', parent: 'boss', attachment: 'shared', prompt: 'Read.', files: [uploaded] };
  const working = client.delegate(asked).finally(() => {
    isWorking = false;
  });
  for (; isWorking; await sleep(SAMPLE_MS)) readers = Math.max(readers, await childrenBytes(pid));
  const ended = await working;
  if (ended.output !== 'Read.') throw new Error(`${file.name} was not read: ${JSON.stringify(ended)}`);
  return ((await worker.memory()).peak + readers) / MB;
}

/** The release's source, with today's packages. */
async function checkOut(folder: string): Promise<void> {
  await mkdir(folder);
  await run('git', ['archive', '--output', `${folder}.tar`, FIRST_RELEASE], { cwd: ROOT });
  await run('tar', ['-xf', `${folder}.tar`], { cwd: folder });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
}

async function importMs(bundle: string): Promise<number> {
  const script =
    'const began = performance.now(); await import(process.argv[1]); console.log(performance.now() - began);';
  const settings = {
    SUBTHREAD_TABLE: 'table',
    SUBTHREAD_BUCKET: 'bucket',
    SUBTHREAD_QUEUE_URL: 'http://127.0.0.1/queue',
  };
  const args = ['--input-type=module', '-e', script, join(bundle, 'index.mjs')];
  return Number((await run(process.execPath, args, { env: { ...offlineEnvironment(), ...settings } })).stdout);
}

/** `rounds` holds a time of the release and one of today for each round, taken in turn. */
function againstRelease(name: string, rounds: number[][]): Figure {
  const [then, now] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
  const figure = atMost(`${name}, against the first release`, now / then, { limit: NOISE, unit: '×' });
  return { ...figure, result: `${figure.result} (${show(now)} and ${show(then)} ms)` };
}

async function withoutFiles(rounds: number): Promise<Figure[]> {
  await using folder = await temporaryFolder();
  const roots = [join(folder.path, 'release'), ROOT];
  await checkOut(roots[0]);
  const inRoot = (root: string, path: string): URL => pathToFileURL(join(root, path));

  const bundles = await inOrder([0, 1], async (at) => {
    const { bundleFunction } = await import(inRoot(roots[at], 'infra/build/bundle.ts').href);
    const bundle = join(folder.path, `worker-${at}`);
    await publish(bundle, await bundleFunction(roots[at], 'worker'));
    return bundle;
  });
  const cold = await inOrder(range(1, rounds), () => inOrder(bundles, importMs));

  await using rig = await startRig([SUBTHREAD]);
  const open = (root: string) => rig.open({ ...SUBTHREAD, module: inRoot(root, 'test/bench/rig/subthread.ts') });
  // Today's code makes the table, because dynalite could not add its indexes to the release's.
  const today = await open(ROOT);
  const subjects = [await open(roots[0]), today];
  const warm = await inOrder(range(1, 3 * rounds), (task) =>
    inOrder([0, 1], (at) => perform(subjects[at], `t${at}-${task}`, task)),
  );
  return [
    againstRelease("The worker bundle's import time", cold),
    againstRelease('A first delegation with no files', warm),
  ];
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const scale = quick ? 0.2 : 1;
  const bound = { limit: WORKER_MB, unit: ' MB' };
  const text = await workerMegabytes(textFile(100 * MB * scale), Math.floor(99 * MB * scale));
  const pdf = await workerMegabytes(pdfFile(500 * scale, 20_000_000 * scale), 1_000_000 * scale);
  return {
    figures: [
      atMost("A worker's memory with a text file of 100 MiB", text, bound),
      atMost("A worker's memory with a PDF of 20 MB and 500 pages", pdf, bound),
      ...(await withoutFiles(quick ? 3 : 31)),
    ],
  };
}
