import { describe, expect, it } from 'vitest';
import { parseJson } from '../../../shared/contract/json.ts';
import { call, startWorld } from '../worker/world.ts';
import { listed, object, toolHelpers } from './helpers.ts';

const world = await startWorld();
const { model, tools } = world;
const { mcp, use } = toolHelpers(world);

const ID = '1311768467463790321';

describe('input', () => {
  const inputSchema = object(
    { amount: { type: 'number', maximum: 100 }, note: { type: 'string' }, due: { type: ['string', 'null'] } },
    { required: ['amount'], additionalProperties: false },
  );
  const KINDS = {
    HTTP(inputSchema) {
      const { config, calls } = tools.tool('refund', () => 'refund ran', { inputSchema });
      return { config, inputs: () => calls.map(({ body }) => body) };
    },
    MCP(inputSchema) {
      const { config, calls } = mcp([listed('refund', { inputSchema })]);
      return { config, inputs: () => calls.map((one) => one.arguments) };
    },
  };

  it.each(Object.keys(KINDS))('to an %s tool is checked, less the nulls that stand for nothing', async (kind) => {
    const { config, inputs } = KINDS[kind](inputSchema);
    const given = [{ amount: '99999', evil: 1 }, { amount: 99999 }, { amount: 5, note: null, due: null }];
    const { results } = await use(
      { tools: [config] },
      given.map((input) => call('refund', input)),
    );
    expect(results).toMatchObject([
      { isError: true, text: expect.stringMatching(/`evil` is not allowed.*`amount` must be of type number/) },
      { isError: true, text: expect.stringContaining('`amount` must be <= 100') },
      { isError: false },
    ]);
    expect(inputs()).toEqual([{ amount: 5, due: null }]);
  });

  it.each(Object.keys(KINDS))('to an %s tool goes unchecked, with a warning, if its schema is broken', async (kind) => {
    const { config, inputs } = KINDS[kind](object({ amount: { type: 'money', description: 'In cents.' } }));
    const { warnings, first } = await use({ tools: [config] }, [call('refund', { amount: 1 })]);
    expect(inputs()).toEqual([{ amount: 1 }]);
    expect(warnings).toContainEqual(expect.stringMatching(/"refund" was not checked.*money/));
    expect(first.tools[0].inputSchema.properties).toEqual({ amount: { description: 'In cents.' } });
  });

  it('that would hang its check is refused', async () => {
    const { config, inputs } = KINDS.HTTP(object({ code: { pattern: '^(a+)+$' } }));
    const { texts } = await use({ tools: [config] }, [call('refund', { code: `${'a'.repeat(60)}!` })]);
    expect(texts).toEqual([expect.stringContaining('takes too long')]);
    expect(inputs()).toEqual([]);
  });

  it('to a built-in tool or a sub-agent may hold nulls for what it leaves out', async () => {
    const api = await world.hire({ tools: [{ type: 'deliverables' }] });
    const write = call('write_deliverable', { name: 'a.md', content: 'A', mediaType: null });
    model.reply = ({ prompt, results }) => {
      if (results.length > 0) return results.map(({ isError }) => isError).join();
      if (prompt === 'go') return { calls: [call('shared', { prompt: 'write', files: null })] };
      return { calls: [write, call('read_deliverable', { name: null, version: null })] };
    };
    expect((await api.message('t', 'go')).output).toBe('false');
    expect(model.requests.at(-1).results[0].text).toContain('"output":"false,false"');
    for (const { description } of model.requests[0].tools)
      expect(description).toContain('cannot see your conversation');
  });
});

it("takes a delegation's null fields as left out, and keeps the nulls in its metadata", async () => {
  const api = await world.hire();
  const file = { name: 'a.txt', mediaType: 'text/plain', data: btoa('a'), session: null };
  expect(await api.delegate('t', 'hi', { files: null, metadata: null })).toMatchObject({ status: 'completed' });
  const run = await api.delegate('t', 'hi', { files: [file], metadata: { due: null } });
  expect(run).toMatchObject({ status: 'completed', metadata: { due: null } });
});

it.each([false, true])('keeps the digits of arguments and results (event stream: %s)', async (events) => {
  const inputSchema = object({ id: { type: 'integer' }, note: { type: 'string' } });
  const row = parseJson(`{"id":${ID}}`);
  const server = mcp([listed('row', { inputSchema })], () => ({ structuredContent: row }), { events });
  const http = tools.tool('get', () => row, { inputSchema });
  const input = `{"id":${ID},"note":null}`;
  const { texts, last } = await use({ tools: [server.config, http.config] }, [call('row', input), call('get', input)]);
  expect(texts).toEqual([`{"id":${ID}}`, `{"id":${ID}}`]);
  expect(last.raw).not.toContain(String(Number(ID)));
  for (const { raw } of [...server.calls, ...http.calls]) expect(raw).toContain(`{"id":${ID}}`);
});
