import { describe, expect, it } from 'vitest';
import { call, POLL, startWorld } from '../worker/world.ts';
import { listed, toolHelpers } from './helpers.ts';

const world = await startWorld();
const { model, tools } = world;
const { mcp, use } = toolHelpers(world);

describe('a call', () => {
  it('goes to no other server when its own goes down, nor does a later call by that name', async () => {
    let isDown = false;
    const first = mcp(() => (isDown ? undefined : { tools: [listed('delete_row')] }));
    const second = mcp([listed('delete_row')]);
    const api = await world.hire({ tools: [first.config, second.config] });
    const steps = [[call('delete_row')], [call('delete_row')]];
    model.reply = async () => {
      if (!isDown) {
        isDown = true;
        // An edit makes the worker connect again, as one that takes the run over must.
        await api.ok('PATCH', '/agents/helper', { tools: [{ ...first.config, allow: ['delete_row'] }, second.config] });
      }
      return steps.length > 0 ? { calls: steps.shift() } : 'done';
    };
    await api.delegate('t', 'delete it');
    const [before, after] = model.requests.map((request) => request.tools.map(({ name }) => name));
    expect(model.requests.flatMap(({ results }) => results.map(({ text }) => text))).toEqual([
      expect.stringContaining('no longer available'),
      expect.stringContaining('There is no tool'),
    ]);
    expect(after).toEqual([before[1]]);
    expect(second.calls).toEqual([]);
  });

  it('is not sent to the address that its HTTP tool has been given since the step', async () => {
    const [test, live] = [tools.tool('wipe', () => 'wiped'), tools.tool('wipe', () => 'wiped')];
    const api = await world.hire({ tools: [test.config] });
    model.reply = async ({ results }) => {
      await api.ok('PATCH', '/agents/helper', { tools: [live.config] });
      return results[0]?.text ?? { calls: [call('wipe')] };
    };
    expect((await api.delegate('t', 'wipe it')).output).toContain('no longer available');
    expect(live.calls).toEqual([]);
  });
});

describe("a step's calls", () => {
  it('run side by side up to 128, and the rest follow', async () => {
    const all = Promise.withResolvers();
    let [open, most] = [0, 0];
    const slow = tools.tool('slow', async () => {
      most = Math.max(most, ++open);
      if (open === 128) all.resolve();
      await all.promise;
      open--;
      return 'ok';
    });
    const { texts } = await use({ tools: [slow.config] }, Array(135).fill(call('slow')));
    expect(texts).toEqual(Array(135).fill('ok'));
    expect(most).toBe(128);
  });

  it('past the first 1,000 are dropped, with a warning', async () => {
    const hang = tools.tool('hang', () => {});
    const api = await world.hire({ tools: [hang.config], limits: { maxOutputTokens: 60_000 } });
    model.reply = () => ({ calls: Array(1_001).fill(call('hang')) });
    const take = await world.takeQueue();
    const run = await api.ok('POST', '/threads/t/delegations', { parent: 'boss', attachment: 'shared', prompt: 'go' });
    const worker = world.coldWorker();
    const working = worker.work(await take(run)).catch(() => {});
    await expect.poll(() => hang.calls.length, POLL).toBe(128);
    const [, step] = await api.timeline(await api.read(run));
    // Storing a thousand results would add nothing to this test.
    worker.kill();
    await api.call('DELETE', '/threads/t');
    for (const { response } of hang.calls) response.destroy();
    await working;
    expect(step.toolCalls).toHaveLength(1_000);
    expect(step.warnings).toEqual([expect.stringContaining('made 1001 calls')]);
  });

  it('with large replies wait their turn behind those that hang, and do not run out of time for it', async () => {
    const large = 'x'.repeat(400_000);
    const hang = tools.tool('hang', ({ response }) => void response.writeHead(200).write(large));
    const big = tools.tool('big', async () => {
      await expect.poll(() => hang.calls.length, POLL).toBe(8);
      return large;
    });
    const calls = [...Array(8).fill(call('hang')), call('big'), call('big')];
    const { results } = await use({ tools: [hang.config, big.config], limits: { toolTimeoutSeconds: 2 } }, calls);
    expect(results.map(({ isError }) => isError)).toEqual([...Array(8).fill(true), false, false]);
  });
});
