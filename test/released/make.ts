// `node test/released/make.ts CHECKOUT` keeps a built release's client, and a data folder that its `subthread dev` left
// with runs open, in test/fixtures/release-<version>. It is run once for a release: what it writes stands for the
// programs and the data that users have, and is never made again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { offlineEnvironment } from '../support/environment.ts';
import { type Json, startProvider } from '../support/providers/index.ts';
import { startToolServer } from '../support/tool-server.ts';
import { playScenes } from './scenes.ts';

if (!process.argv[2]) throw new Error('Name the checkout of a release, in which `npm ci` has run.');
const checkout = resolve(process.argv[2]);
const { version } = JSON.parse(await readFile(join(checkout, 'package.json'), 'utf8'));
const folder = join(import.meta.dirname, `../fixtures/release-${version}`);
if (existsSync(folder)) throw new Error(`${folder} exists, and a release's fixtures are never made again.`);

await cp(join(checkout, 'dist/client'), join(folder, 'client'), { recursive: true });
const data = join(folder, 'data');
await mkdir(data);
for (const name of ['admin-key', 'encryption-key']) await writeFile(join(data, name), `fixture-${name}-is-no-secret\n`);
await writeFile(join(folder, '.gitattributes'), '* -text\n');

const [model, tools] = await Promise.all([startProvider('anthropic'), startToolServer()]);
const args = [join(checkout, 'dist/cli/main.js'), 'dev', '--port', '0', '--data', data, '--no-examples'];
const env = { ...offlineEnvironment(), ...model.env, SUBTHREAD_MODEL: model.model, SUBTHREAD_LOG_LEVEL: 'SILENT' };
const dev = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
process.once('exit', () => dev.kill('SIGKILL'));
let url: string;
for await (const line of createInterface(dev.stdout)) {
  url = /^ {2}URL +(\S+)/.exec(line)?.[1];
  if (url) break;
}

const { SubthreadClient } = await import(pathToFileURL(join(folder, 'client/index.js')).href);
const key = 'fixture-admin-key-is-no-secret';
const client = new SubthreadClient({ url, key });
const noted = await playScenes({ client, model, tools });

const answers: Record<string, Json> = {};
async function record(path: string): Promise<Json> {
  const response = await fetch(url + path, { headers: { Authorization: `Bearer ${key}` } });
  const text = (await response.text()).replaceAll(url, '');
  answers[path] = response.headers.get('Content-Type').includes('json') ? JSON.parse(text) : text;
  return answers[path];
}
for (const path of ['/v1/keys', '/v1/agents', '/v1/agents/boss/tree']) await record(path);
for (const { id } of (await record('/v1/threads')).items) {
  for (const run of (await record(`/v1/threads/${id}/runs`)).items) {
    for (const file of run.deliverables) await record(file.url);
  }
  for (const session of (await record(`/v1/threads/${id}/sessions`)).items) {
    for (const part of ['', '/timeline?limit=100']) await record(`/v1/threads/${id}/sessions/${session.id}${part}`);
  }
}

// A stop abandons the work in progress, as a crash would, and closes the databases.
dev.kill('SIGTERM');
await once(dev, 'exit');
await model.close();
tools.close();
// Locks, LevelDB's own messages and SQLite's shared memory hold no data.
for (const name of ['lock', 'dynamodb/LOCK', 'dynamodb/LOG', 'sqs-s3/fauxqs.db-shm'])
  await rm(join(data, name), { force: true });
const rows = Object.entries(answers).map(([path, answer]) => `${JSON.stringify(path)}: ${JSON.stringify(answer)}`);
await writeFile(join(folder, 'answers.json'), `{\n${rows.join(',\n')}\n}\n`);
await writeFile(join(folder, 'noted.json'), `${JSON.stringify({ at: Date.now(), ...noted }, null, 2)}\n`);
console.log(`Wrote ${folder}`);
