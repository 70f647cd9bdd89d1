import { describe, expect, it } from 'vitest';
import { PROVIDERS } from '../../support/providers/index.ts';
import { call, startWorld } from '../worker/world.ts';
import { imagesIn, listed, toolHelpers } from './helpers.ts';

const world = await startWorld();
const { model, tools } = world;
const { mcp, use } = toolHelpers(world);

describe('an image that a tool returns', () => {
  const png = (size = 100) => Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex')], size);
  const drawn = (...images) => ({
    content: images.map((bytes) => ({ type: 'image', mimeType: 'image/png', data: bytes.toString('base64') })),
  });
  const draw = (...images) => mcp([listed('draw')], () => drawn(...images)).config;

  it.each(PROVIDERS)('is seen on %s, in call order, and on the next turn too', async (name) => {
    const provider = world.provider(name);
    const mislabelled = { 'content-type': 'application/octet-stream' };
    const shot = tools.tool('shot', ({ response }) => void response.writeHead(200, mislabelled).end(png(200)));
    const agent = { tools: [draw(png(100)), shot.config] };
    const { api, last } = await use(agent, [call('shot'), call('draw')], provider);
    const seen = [200, 100].map((size) => ({ type: 'file', mediaType: 'image/png', size }));
    expect(imagesIn(last)).toEqual(seen);
    expect(last).toMatchObject({ prompts: ['use your tools'], results: [{ isError: false }, { isError: false }] });
    const later = await api.delegate('t', 'and now?');
    expect(imagesIn(provider.requests.at(-1))).toEqual(seen);
    expect((await api.context(later)).messages.map(({ role }) => role).join()).toContain('tool,user,assistant');
  });

  it('is only named, with a warning, if it is broken, too large or past the room for images', async () => {
    const images = [Buffer.from('dots'), png(4_000_000), png(101), png(102), png(103)];
    const { run, last, texts } = await use({ tools: [draw(...images)], contextTokens: 10_000 }, [call('draw')]);
    expect(imagesIn(last).map(({ size }) => size)).toEqual([101, 102]);
    for (const why of ['not PNG', 'over 3.75 MB', 'contextTokens']) {
      expect(texts[0]).toContain(why);
      expect(run.warnings).toContainEqual(expect.stringMatching(`"draw.png".*${why}`));
    }
  });

  it('is withheld from a model that takes none, which is not asked twice again', async () => {
    const api = await world.hire({ tools: [draw(png())] });
    model.reply = (request) => {
      if (imagesIn(request).length > 0) return { fault: 'worded', status: 400, message: 'Could not process image' };
      return request.messages.length > 1 ? 'done' : { calls: [call('draw')] };
    };
    const run = await api.delegate('t', 'draw');
    expect(run).toMatchObject({ output: 'done', warnings: [expect.stringContaining('only the names')] });
    model.requests.length = 0;
    await api.delegate('t', 'again');
    expect(model.requests.map(imagesIn)).toEqual([[]]);
  });

  it('gives way to newer ones in a long run', async () => {
    const api = await world.hire({ tools: [draw(png())], contextTokens: 6_000 });
    model.reply = () => (model.requests.length > 6 ? 'done' : { calls: [call('draw')] });
    expect((await api.delegate('t', 'draw')).output).toBe('done');
    for (const request of model.requests.slice(1)) expect(imagesIn(request).length).toBeOneOf([1, 2, 3]);
  });

  it('is no new turn to the offline model', async () => {
    const api = await world.hire({ tools: [draw(png())], model: 'offline/echo' });
    expect((await api.delegate('t', '/call draw')).output).toMatch(/sent 0 earlier turns.*Saved "draw.png"/s);
    expect((await api.delegate('t', 'and now?')).output).toContain('sent 1 earlier turn.');
  });
});
