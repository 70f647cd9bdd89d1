import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { SubthreadClient } from '../../shared/client/index.ts';
import { slowText, startDoors } from '../stack/doors/doors.ts';
import { launchChromium } from './chromium.ts';
import { button, shows } from './console.ts';

const entryPoints = [join(import.meta.dirname, 'use-chat-page.jsx')];
const bundle = await build({ entryPoints, bundle: true, format: 'esm', jsx: 'automatic', write: false });

/** The app's backend, on an origin of its own. It serves the page and mints owner keys. */
const app = createServer(async ({ url }, response) => {
  if (url === '/key') {
    const traces = Boolean(shown.traces);
    const { key } = await client.keys.create({ scopes: ['read', 'run'], owner: 'ann', agents: ['boss'], traces });
    return response.end(key);
  }
  response.setHeader('Content-Type', url === '/page.js' ? 'text/javascript' : 'text/html');
  const html = `<body data-url="${stack.url}"><div></div><script type="module" src="/page.js"></script>`;
  response.end(url === '/page.js' ? bundle.outputFiles[0].contents : html);
}).listen(0, '127.0.0.1');
await once(app, 'listening');
const origin = `http://127.0.0.1:${app.address().port}`;

const { stack, api, model, runs } = await startDoors({ env: { SUBTHREAD_BROWSER_ORIGINS: origin } });
const client = new SubthreadClient(stack);
await api.ok('PUT', '/agents/helper/attachments/scribe', { target: 'writer', description: 'd', approval: 'owner' });
const browser = await launchChromium();
afterAll(async () => {
  await browser.close();
  app.close();
});

let shown: { traces?: boolean };
async function open(options = {}) {
  shown = options;
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(String(error)));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(origin);
  return {
    page,
    async say(text: string, action = 'Send') {
      await page.locator('textarea').fill(text);
      await button(page, action).click();
    },
    says: (...texts: string[]) => expect.poll(() => page.locator('p').allInnerTexts()).toEqual(texts),
    isReady: () => shows(page.locator('output'), 'ready'),
    statuses: async () => (await runs(await page.evaluate('sessionStorage.thread'))).map(({ status }) => status),
  };
}

const delegate = (name: string, prompt: string) => ({ calls: [{ name, input: { prompt } }] });

test("a sub-agent's text shows as it is written, a reload takes it up again, and stop cancels the tree", async () => {
  const child = slowText();
  model.reply = ({ prompt }) =>
    prompt === 'Go.' ? { text: 'Asking.', ...delegate('shared', 'Write.') } : { text: child.text };
  const { page, say, says, isReady, statuses } = await open({ traces: true });
  await say('Go.');
  child.say('One');
  await shows(page.locator('aside'), 'shared running One');

  await page.reload();
  child.say(' two');
  await shows(page.locator('aside'), 'shared running One two');
  await says('Go.', 'Asking.');
  await expect.poll(statuses).toEqual(['waiting', 'running']);

  await button(page, 'Stop').click();
  await isReady();
  await expect.poll(statuses).toEqual(['cancelled', 'cancelled']);
});

test('a large file goes up, an approval two levels down outlasts a reload, and a deliverable comes back', async () => {
  const save = '/call write_deliverable {"name":"summary.txt","content":"Short"}';
  model.reply = ({ prompt, results }) => {
    if (results.length > 0) return 'Done.';
    return prompt.includes('Opening words') ? delegate('shared', 'Sum up.') : delegate('scribe', save);
  };
  const { page, say, says } = await open();
  const buffer = Buffer.from(`Opening words\n${'and more\n'.repeat(800_000)}`);
  await page.locator('input').setInputFiles({ name: 'long.txt', mimeType: 'text/plain', buffer });
  await say('Read.');
  await button(page, /^Approve/).waitFor();

  await page.reload();
  await shows(page.locator('i'), 'long.txt');
  await shows(page.locator('aside'), 'shared running');
  await button(page, `Approve ${save}`).click();
  await says('Read.', 'Done.');
  expect(await page.locator('aside').allInnerTexts()).toEqual(['shared completed', 'scribe completed']);
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'summary.txt').click()]);
  expect(await readFile(await download.path(), 'utf8')).toBe('Short');
});

test('regenerate and edit take back what a shared sub-agent was told', async () => {
  let answers = 0;
  model.reply = ({ prompt, prompts, results }) => {
    if (results.length > 0) return `${/<(.*)>/.exec(results[0].text)[1]}, answer ${++answers}`;
    return prompt.startsWith('Budget') ? delegate('shared', prompt.slice(7)) : `<Heard ${prompts.join(' and ')}>`;
  };
  const { page, say, says, isReady } = await open();
  await say('Budget 1000');
  await says('Budget 1000', 'Heard 1000, answer 1');
  await isReady();
  await say('Budget 500');
  await says('Budget 1000', 'Heard 1000, answer 1', 'Budget 500', 'Heard 1000 and 500, answer 2');
  await isReady();
  await button(page, 'Regenerate').click();
  await says('Budget 1000', 'Heard 1000, answer 1', 'Budget 500', 'Heard 1000 and 500, answer 3');
  await isReady();

  await page.reload();
  await say('Budget 100', 'Edit the first');
  await says('Budget 100', 'Heard 100, answer 4');
  await page.reload();
  await says('Budget 100', 'Heard 100, answer 4');
});
