import OpenAI from 'openai';
import { describe, expect, test, vi } from 'vitest';
import { createRateLimit } from '../../../shared/http/rate-limit.ts';
import { delegation, startService } from '../api/service.ts';

const LIMIT = 20;
const ALLOWED = 'https://app.example';

/** The functions' clock stands still, 15 s into a minute. */
let now = Math.floor(Date.now() / 60_000) * 60_000 + 15_000;
const { stack, api } = await startService({
  stage: 'prod',
  env: { SUBTHREAD_RATE_LIMIT: String(LIMIT), SUBTHREAD_BROWSER_ORIGINS: `https://first.example,${ALLOWED}` },
  overrides: () => ({ now: () => now }),
});
const member = (workspace: string) => api.as(['read', 'run', 'configure'], workspace);

describe("a workspace's rate limit", () => {
  test('counts all its keys and both functions, refuses until the minute ends, and spares others', async () => {
    const [loud, second, quiet] = [await member('loud'), await member('loud'), await member('quiet')];
    const models = () => stack.call('GET', '/openai/v1/models', undefined, { key: second.minted.key });
    const statuses = [];
    for (let round = 0; round < LIMIT; round++) {
      statuses.push(...(await Promise.all([loud.call('GET', '/me'), models()])).map(({ status }) => status));
    }
    expect(statuses).toEqual([...Array(LIMIT).fill(200), ...Array(LIMIT).fill(429)]);

    const refused = await loud.call('PUT', '/threads/t', {}, { Origin: ALLOWED });
    expect(refused.body).toMatchObject({ code: 'rate_limited', detail: expect.stringContaining(`${LIMIT} requests`) });
    expect(refused.headers.get('Retry-After')).toBe('45');
    expect(refused.headers.get('Access-Control-Allow-Origin')).toBe(ALLOWED);
    const openAi = new OpenAI({ baseURL: `${stack.url}/openai/v1`, apiKey: loud.minted.key, maxRetries: 0 });
    await expect(openAi.models.list()).rejects.toBeInstanceOf(OpenAI.RateLimitError);

    await quiet.hire();
    expect(await quiet.delegate('t', 'Hi.')).toMatchObject({ status: 'completed' });
    now += 45_000;
    expect(await loud.outcome('GET', '/threads/t')).toBe('404 thread_not_found');
  });

  test('costs a write for each batch of requests, and lets them through if it cannot count', async () => {
    const add = vi.fn().mockRejectedValueOnce(new Error('Throttled')).mockResolvedValue(30_001);
    const admit = createRateLimit({ settings: { rateLimit: 30_000 }, log: { warn: vi.fn() }, now: () => now });
    const outcomes = await Promise.allSettled(Array.from({ length: 500 }, () => admit({ id: 'w', rate: { add } })));
    expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(99);
    expect(add.mock.calls.map(([, requests]) => requests)).toEqual([50, 50]);
  });

  test('is not spent by requests with a wrong key', async () => {
    const target = await member('target');
    const key = target.minted.key.replace(/.{32}$/, '0'.repeat(32));
    for (let tries = 0; tries <= LIMIT; tries++) {
      expect((await stack.call('GET', '/v1/me', undefined, { key })).status).toBe(401);
    }
    expect(await target.outcome('GET', '/me')).toBe('200');
  });
});

describe("a browser's page", () => {
  const allowedOrigin = ({ headers }) => headers.get('Access-Control-Allow-Origin');

  test('of an allowed origin passes its preflight, and may read answers, errors and streams', async () => {
    const page = await member('page');
    await page.hire();
    const headers = { Origin: ALLOWED };
    const preflight = await stack.call('OPTIONS', '/v1/threads/t/delegations', undefined, { key: null, headers });
    expect(preflight.status).toBe(204);
    expect(preflight.headers.get('Access-Control-Allow-Headers')).toContain('Authorization');

    const made = await page.call('POST', '/threads/t/delegations', delegation('Hi.'), headers);
    const answers = [
      made,
      await page.call('GET', `/threads/t/runs/${made.body.id}/events`, undefined, headers),
      await stack.call('GET', '/v1/me', undefined, { key: null, headers }),
    ];
    expect([preflight, ...answers].map(allowedOrigin)).toEqual(Array(4).fill(ALLOWED));
    expect(allowedOrigin(await page.call('GET', '/nowhere', undefined, headers))).toBe(ALLOWED);
    // No function takes this method here, so the gateway answers by itself.
    expect(allowedOrigin(await stack.call('DELETE', '/nowhere', undefined, { headers }))).toBe('*');
    expect(made.headers.get('Access-Control-Expose-Headers')).toMatch(/Location.*Retry-After/);
    expect(made.headers.get('Vary')).toBe('Origin');
  });

  test('of any other origin may read nothing', async () => {
    const headers = { Origin: `${ALLOWED}.other.example` };
    expect(allowedOrigin(await api.call('GET', '/me', undefined, headers))).toBeNull();
    expect(allowedOrigin(await api.call('OPTIONS', '/me', undefined, headers))).not.toBe(headers.Origin);
  });
});
