import { expect, test } from 'vitest';
import { serve } from '../../functions/console/site.ts';
import { bundleFolder } from '../../infra/aws/bundles.ts';
import { createSignInCodes } from '../../infra/local/sign-in-code.ts';
import { answering, receiver, verified } from '../stack/webhooks/receiver.ts';
import { button, confirm, counts, expectAccessible, goTo, send, shows, startConsole } from './console.ts';
import { loseAnswers } from './network.ts';

let now = Date.now();
const codes = createSignInCodes(() => now);

// All of this file runs under a stage prefix, as on AWS.
const { stack, client, visit, open } = await startConsole({ stage: 'prod', extraRoutes: [codes.route] });
await client.delegate({ thread: 'seen', parent: 'hello', attachment: 'shared', prompt: 'The code word is plum.' });

test('the page is served under a strict policy, and its assets are kept for good', async () => {
  const page = await fetch(`${stack.url}/`);
  const policy = page.headers.get('content-security-policy');
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toMatch(/unsafe|\*|https?:/);
  const [script] = /assets\/[\w-]+\.js/.exec(await page.text());
  const { headers } = await fetch(`${stack.url}/${script}`);
  expect([headers.get('content-encoding'), headers.get('cache-control')]).toEqual([
    'gzip',
    'max-age=31536000, immutable',
  ]);
  for (const name of ['gone.js', 'index.mjs', '..%2Findex.mjs']) {
    expect((await fetch(`${stack.url}/assets/${name}`)).status).toBe(404);
  }
});

test('on AWS, the policy lets uploads go to the bucket and pictures come from it', async () => {
  const bucket = 'https://files.s3.example';
  const { headers } = await serve(bundleFolder('console'), { requestContext: { path: '/' } }, bucket);
  const rules = headers['Content-Security-Policy'].split('; ');
  expect(rules.filter((rule) => rule.includes(bucket)).map((rule) => rule.split(' ')[0])).toEqual([
    'img-src',
    'connect-src',
  ]);
});

test('the heaviest view, the canvas, is under 300 KB as it is sent', async () => {
  const page = await open('/agents/planner/sub-agents');
  await counts(page.getByRole('switch'), 3);
  const sizes = await page.evaluate<number[]>('performance.getEntries().map((one) => one.encodedBodySize ?? 0)');
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(300_000);
});

test('at the stage with no slash, a key signs in by keyboard, stays if asked to, and signs out every tab', async () => {
  const page = await visit(`${stack.url}#/agents/planner/sub-agents`);
  await page.getByLabel('API key').fill('wrong');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('alert'), 'This key is unknown');
  await expectAccessible(page);
  await page.getByLabel('API key').fill(` ${stack.key} `);
  for (const key of ['Tab', 'Space', 'Tab', 'Enter']) await page.keyboard.press(key);
  await counts(page.getByRole('switch'), 3);

  const other = await page.context().newPage();
  await other.goto(stack.url);
  await shows(other.getByRole('main'), 'Planner');
  // The first stop skips the menu.
  for (const key of ['Tab', 'Enter', 'Tab']) await other.keyboard.press(key);
  expect(await other.evaluate('document.activeElement.innerText')).toBe('New agent');

  await other.goto(`${stack.url}/#key=outdated`);
  await shows(other.getByRole('status'), 'That sign-in link no longer works');
  await shows(other.getByRole('main'), 'Planner');
  await other.goto(`${stack.url}/#key=${stack.key}`);
  await expect.poll(() => other.evaluate('Object.values(sessionStorage)')).toContain(stack.key);
  await shows(other.getByRole('main'), 'Planner');

  await button(page, 'Sign out').click();
  await shows(other.getByRole('heading'), 'Sign in');
  await other.reload();
  await shows(other.getByRole('heading'), 'Sign in');
});

test('the code in a link signs in once, and not after a quarter of an hour', async () => {
  const [code, late] = [codes.issue(stack.key), codes.issue(stack.key)];
  const page = await visit(`${stack.url}/#code=${code}`);
  await button(page, 'Sign out').click();
  await page.goto(`${stack.url}/#code=${code}`);
  await shows(page.getByRole('alert'), 'has been used, or has expired');
  now += 15 * 60_000;
  expect((await fetch(`${stack.url}/sign-in`, { method: 'POST', body: late })).status).toBe(401);
});

test('a key is made, shown once and revoked, which signs its holder out', async () => {
  const page = await open('/keys');
  await button(page, 'New key').click();
  await page.getByLabel('Name').fill('Support');
  await page.getByRole('checkbox', { name: /^Run/ }).check();
  await page.getByLabel('Expires').selectOption('In 7 days');
  await button(page, 'Create key').click();
  const key = await page.getByRole('dialog').getByText(/^st_/).innerText();
  await confirm(page, 'Done');
  await shows(page.getByRole('listitem'), 'Support');
  await expectAccessible(page);
  expect(await page.content()).not.toContain(key);
  const [made] = await client.keys.list().all();
  expect(made).toMatchObject({ name: 'Support', scopes: ['read', 'run'] });
  expect(Math.round((Date.parse(made.expiresAt) - Date.parse(made.createdAt)) / 86_400_000)).toBe(7);
  await shows(page.getByRole('listitem'), 'Expires');

  const holder = await visit(`${stack.url}/#key=${key}`);
  await shows(holder.getByRole('main'), 'Planner');
  expect(holder.url()).not.toContain(key);
  await goTo(holder, '/threads?thread=seen');
  await button(page, 'Revoke Support').click();
  await confirm(page, 'Revoke');
  await expect.poll(() => page.evaluate('document.activeElement.tagName')).toBe('H1');
  await shows(holder.getByRole('alert'), 'has been revoked');
});

test("an owner's key is made, found and erased, and revoking one's own key signs out", async () => {
  const { key } = await client.keys.create({ scopes: ['run', 'admin'], name: 'Mine' });
  const page = await open('/keys', { key });
  await button(page, 'New key').click();
  await page.getByLabel('This key is for one end user').check();
  await page.getByLabel('Owner', { exact: true }).fill('user-42');
  await button(page, 'Create key').click();
  await shows(page.getByRole('alert'), 'Choose at least one agent');
  await page.getByRole('checkbox', { name: 'Hello' }).check();
  await page.getByLabel('Tokens in a day').fill('5000');
  await expectAccessible(page);
  await button(page, 'Create key').click();
  await confirm(page, 'Done');
  const keys = () => client.keys.list({ owner: 'user-42' }).all();
  expect(await keys()).toMatchObject([{ agents: ['hello'], dailyTokens: 5000 }]);

  await page.getByLabel('Find an owner').fill('user-42');
  await page.keyboard.press('Enter');
  await button(page, 'Erase owner').click();
  await confirm(page, 'Erase owner');
  await shows(page.getByRole('status'), 'user-42 is being erased');

  await button(page, 'Revoke Mine').click();
  await confirm(page, 'Revoke');
  await shows(page.getByRole('heading'), 'Sign in');
});

test('a webhook is made though its answer is lost, and a failed delivery is listed and sent again', async () => {
  const hook = receiver(answering(500));
  const page = await open('/webhooks');
  await loseAnswers(page, '**/v1/webhooks/billing');
  await button(page, 'New webhook').click();
  await page.getByLabel('Name').fill('Billing');
  await page.getByLabel('URL').fill(hook.url);
  await button(page, 'Create webhook').click();
  const secret = await page.getByText(/^whsec_/).innerText();
  await confirm(page, 'Done');
  expect(await client.webhooks.list().all()).toMatchObject([{ id: 'billing' }]);

  await client.sendMessage({ thread: 'hooked', agent: 'listener', prompt: 'Hello.' });
  expect(verified(secret, await hook.heard())).toMatchObject({ type: 'run.ended' });
  await expect.poll(() => client.webhooks.deliveries('billing').all()).toHaveLength(1);
  await page.reload();
  await shows(page.getByRole('listitem'), 'The receiver answered 500');
  await expectAccessible(page);
  hook.answer = () => 'ok';
  await Promise.all([page.waitForRequest('**/resend'), button(page, 'Send again').click()]);
  await shows(page.getByRole('article'), 'No failed deliveries');

  await button(page, 'Edit billing').click();
  await page.getByLabel('A run ends').uncheck();
  await client.webhooks.put('billing', { url: hook.url, agents: ['gone'] });
  await confirm(page, 'Save');
  expect(await client.webhooks.get('billing')).toMatchObject({ events: ['run.pending'], agents: ['gone'] });
  await button(page, 'Replace the secret of billing').click();
  await button(page, 'Replace the secret').click();
  expect(await page.getByText(/^whsec_/).innerText()).not.toBe(secret);
  await confirm(page, 'Done');
  await button(page, 'Delete billing').click();
  await confirm(page, 'Delete webhook');
  await shows(page.getByRole('main'), 'No webhooks yet');
});

test('a read-only key sees everything, and each control that it may not use says why', async () => {
  const { key } = await client.keys.create({ scopes: ['read'] });
  const page = await open('/agents/hello/sub-agents', { key });
  const writes: string[] = [];
  page.on('request', (request) => request.method() === 'GET' || writes.push(request.url()));
  async function expectRefused(control, permission: string) {
    expect(await control.isDisabled()).toBe(true);
    expect(await control.getAttribute('title')).toBe(`Your key lacks the “${permission}” permission.`);
    await control.press('Enter');
    await shows(page.getByRole('status'), permission);
    await counts(page.getByRole('dialog'), 0);
  }

  await expectRefused(page.getByRole('switch').first(), 'Configure');
  await expectRefused(button(page, 'Attach sub agent'), 'Configure');
  await expectRefused(button(page, 'Detach Shared listener'), 'Configure');
  await goTo(page, '/agents/hello');
  expect(await page.getByLabel('Instructions').isDisabled()).toBe(true);
  await expectRefused(button(page, 'Delete agent'), 'Configure');
  await goTo(page, '/agents/hello/chat?thread=seen');
  await button(page, 'Timeline').click();
  await shows(page.getByRole('complementary'), 'plum');
  await expectRefused(button(page, 'Send'), 'Run');
  await expectRefused(button(page, 'Delete conversation'), 'Admin');
  await expectRefused(button(page, 'Reset session'), 'Run');
  await goTo(page, '/keys');
  await expectRefused(button(page, 'New key'), 'Admin');
  expect(writes).toEqual([]);
});

test('a view that the key may not read says why, and one that fails loads at the next try', async () => {
  const { key } = await client.keys.create({ scopes: ['configure'] });
  const page = await open('/threads', { key });
  await shows(page.getByRole('main'), 'Your key lacks the “Read” permission.');
  await page.route('**/v1/agents/planner', (route) => route.abort());
  await goTo(page, '/agents/planner');
  await shows(page.getByRole('alert'), 'The service cannot be reached');
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await shows(page.getByRole('heading', { level: 1 }), 'Planner');
});

test('in French, dark, on a phone: the switch is flipped, the next call obeys, and nothing overflows', async () => {
  const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
  const page = await open('/agents', { ...phone, locale: 'fr-CA', colorScheme: 'dark' });
  async function expectFitting() {
    await expectAccessible(page);
    const wide = (all: Element[]) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className);
    expect(await page.locator('html, .page-body, .scroller, .tabs').evaluateAll(wide)).toEqual([]);
  }
  await page.getByRole('link', { name: 'Hello' }).tap();
  await page.getByRole('link', { name: 'Sous-agents' }).tap();
  const name = 'Conserver la discussion du sous-agent dans la même session';
  await page.getByRole('article', { name: 'Isolated listener' }).getByRole('switch', { name }).tap();
  await shows(page.getByRole('status'), 'Enregistré');
  await expectFitting();
  // On a slow machine the toast has gone by itself.
  await page.evaluate('document.querySelector(".toast button")?.click()');

  await page.getByRole('link', { name: 'Discussion' }).tap();
  await button(page, 'Conversations').tap();
  await page.getByRole('link', { name: /seen/ }).tap();
  await shows(page.getByRole('article'), 'plum');
  await page.getByLabel('Envoyer à').selectOption('isolated');
  await send(page, 'Bonjour.');
  await shows(page.getByRole('article').nth(1), 'premier appel depuis l’activation');
  await button(page, 'Chronologie').last().tap();
  await shows(page.getByRole('complementary'), 'Terminé');
  await expectFitting();

  const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  expect(await brightness()).toBeLessThan(50);
  await button(page, 'Menu').tap();
  await button(page, 'Clair').tap();
  await button(page, /English/).tap();
  await page.reload();
  await shows(page.getByRole('complementary'), 'Fresh: first call since the switch was turned on');
  expect(await brightness()).toBeGreaterThan(200);
  expect(await page.locator('html').getAttribute('lang')).toBe('en');
});
