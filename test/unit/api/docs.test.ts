import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AGENT_LIMITS, CONTEXT_TOKENS } from '../../../shared/contract/limits.ts';
import { PROBLEMS } from '../../../shared/contract/problem.ts';
import { ROUTES } from '../../../shared/contract/routes.ts';

const page = (name: string) => readFileSync(new URL(`../../../docs/reference/${name}.md`, import.meta.url), 'utf8');

test("the API's page has every route, but for those of other protocols", () => {
  const own = Object.values(ROUTES).filter((route) => !('dialect' in route));
  const routes = own.map(({ method, path }) => `\`${method} ${path.replace(/^\/v1/, '')}\``);
  expect(routes.filter((route) => !page('api').includes(route))).toEqual([]);
});

test("the API's page gives each error code its true status", () => {
  const rows = [...page('api').matchAll(/^\| (\d{3}) \| (.+?) \|/gm)];
  const listed = rows.flatMap(([, status, codes]) => codes.match(/\w+/g).map((code) => [code, Number(status)]));
  expect(listed.length).toBeGreaterThan(20);
  expect(listed).toEqual(listed.map(([code]) => [code, PROBLEMS[code]?.[0]]));
});

test("the page on limits gives each of an agent's limits as it is", () => {
  for (const [name, limit] of Object.entries({ contextTokens: CONTEXT_TOKENS, ...AGENT_LIMITS })) {
    const figures = [limit.default, limit.min, limit.max].map((figure) => figure.toLocaleString('en'));
    expect(page('limits')).toContain(`| \`${name}\` | ${figures.join(' | ')} |`);
  }
});
