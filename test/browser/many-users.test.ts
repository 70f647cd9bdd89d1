/** Runs the three files of docs/guides/many-users.md as they are printed there. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { example } from '../package/install.ts';
import { apiOf } from '../stack/api/service.ts';
import { subthread } from '../stack/cli/command.ts';
import { startProvider } from '../support/providers/index.ts';
import { startTestStack } from '../support/stack.ts';
import { tempFolder } from '../support/temp-folder.ts';
import { launchChromium } from './chromium.ts';
import { button, shows } from './console.ts';

const ROOT = join(import.meta.dirname, '../..');
const printed = (heading: string, language: string) => example('guides/many-users.md', heading, language);

/** What the guide leaves to its reader. */
const SHOP = `
export const customerOf = (request) => /customer=(\\w+)/.exec(request.headers.get('cookie'))[1];
export const tokenFor = (customer) => 'token-of-' + customer;
export const notifyOnce = (_, ...told) => globalThis.notified.push(told);`;

async function bundle(folder: string, name: string, source: string, options: object): Promise<string> {
  writeFileSync(join(folder, name), source);
  const { outputFiles } = await build({
    entryPoints: [join(folder, name)],
    alias: { 'subthread/client': './shared/client/index.ts', 'subthread/ai-sdk': './shared/client/ai-sdk.ts' },
    absWorkingDir: ROOT,
    nodePaths: [join(ROOT, 'node_modules')],
    ...{ bundle: true, format: 'esm', jsx: 'automatic', write: false, ...options },
  });
  return outputFiles[0].text;
}

/** The shop's server, with the service behind it and the guide's agents applied. */
async function openShop() {
  const [cancelled, notified] = [[], []];
  const server = createServer(async (incoming, response) => {
    const { url, method, headers } = incoming;
    const body = await text(incoming);
    if (url === '/api/cancel-order') {
      cancelled.push([headers['x-owner-id'], headers.authorization, JSON.parse(body).order]);
      return response.end('Cancelled.');
    }
    if (url.startsWith('/api/')) {
      const answer = await backend[url.slice(5)](new Request(origin + url, { method, headers, body }));
      return response.writeHead(answer.status).end(await answer.text());
    }
    response.setHeader('Content-Type', url === '/page.js' ? 'text/javascript' : 'text/html');
    response.end(url === '/page.js' ? page : '<div id="root"></div><script type="module" src="/page.js"></script>');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const model = await startProvider('anthropic');
  const stack = await startTestStack({
    env: { ...model.env, SUBTHREAD_MODEL: model.model, SUBTHREAD_BROWSER_ORIGINS: origin },
  });
  onTestFinished(async () => {
    await stack.stop();
    await model.close();
    server.close();
    vi.unstubAllEnvs().unstubAllGlobals();
  });

  const env = { APP_URL: origin, SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: stack.key };
  const applied = await subthread(['apply', '-'], { env, input: await printed('The agents', 'yaml') });
  expect(applied).toMatchObject({ code: 0 });
  const staff = await apiOf(stack).as(['admin', 'read', 'run']);
  const variables = { ...env, SUBTHREAD_KEY: staff.minted.key, HOOK_SECRET: /whsec_\S+/.exec(applied.stdout)[0] };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  vi.stubGlobal('notified', notified);

  const folder = tempFolder();
  writeFileSync(join(folder, 'shop.js'), SHOP);
  const code = await bundle(folder, 'backend.js', await printed('The backend', 'js'), { platform: 'node' });
  const backend = await import(`data:text/javascript;base64,${Buffer.from(code).toString('base64')}`);
  const define = { 'process.env.SUBTHREAD_URL': JSON.stringify(stack.url) };
  const page = await bundle(folder, 'page.jsx', await printed('The page', 'jsx'), { define });
  return { origin, model, staff, cancelled, notified };
}

test("the guide's app: each customer chats, approves with their own secret, is told, and can leave", async () => {
  const { origin, model, staff, cancelled, notified } = await openShop();
  model.reply = ({ system, prompt, results }) => {
    if (results.length > 0) return /Cancelled|It is done/.test(results[0].text) ? 'It is done.' : 'It stays.';
    const toSubAgent = { name: 'orders', input: { prompt } };
    const toTool = { name: 'cancel_order', input: { order: /\d+/.exec(prompt)[0] } };
    return { calls: [system.includes('support desk') ? toSubAgent : toTool] };
  };
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  async function say(customer: string, words: string) {
    await page.context().addCookies([{ name: 'customer', value: customer, url: origin }]);
    await page.goto(origin);
    await page.getByLabel('Message').fill(words);
    await page.keyboard.press('Enter');
    await button(page, 'Yes').waitFor();
  }

  await say('ann', 'Please drop 7731.');
  await page.reload();
  await page.getByText('Cancel order 7731?').waitFor();
  await shows(page.locator('small'), 'orders: running');
  expect(cancelled).toEqual([]);
  await button(page, 'Yes').click();
  await page.getByText('It is done.').waitFor();

  // Bob signs in on the same browser, which still names Ann's thread.
  await say('bob', 'Please drop 42.');
  expect(await page.locator('main').innerText()).not.toContain('7731');
  await button(page, 'No').click();
  await page.getByText('It stays.').waitFor();
  expect(cancelled).toEqual([['ann', 'Bearer token-of-ann', '7731']]);
  expect(model.requests.filter(({ raw }) => raw.includes('token-of'))).toEqual([]);
  await expect.poll(() => Object.fromEntries(notified)).toEqual({ ann: 'It is done.', bob: 'It stays.' });

  await page.request.post(`${origin}/api/leave`);
  expect((await staff.ok('GET', '/threads')).items).toMatchObject([{ owner: 'ann' }]);
});
