import { afterAll, expect, it, onTestFinished, vi } from 'vitest';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { startMetered, writesWithDeliverables } from '../../bench/rig/metered.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { apiOf } from '../api/service.ts';

const metered = await startMetered();
const tools = await startToolServer();
afterAll(async () => {
  tools.close();
  await metered[Symbol.asyncDispose]();
});
const api = apiOf(metered.stack);

it('writes no more in a late turn than in an early one, with 10 new deliverables in each', async () => {
  // Nearly every turn compacts, so the snapshot and the list of deliverables are written again and again.
  const writes = await writesWithDeliverables(metered, { turns: 14, contextTokens: 2_000 });
  expect(Math.max(...writes.slice(-4))).toBeLessThanOrEqual(Math.max(...writes.slice(1, 6)) * 1.15);
});

it.each(['tool', 'endpoint'])(
  "holds the limit on a session's deliverables, for those of an agent's %s",
  async (from) => {
    const limit = vi.spyOn(LIMITS, 'deliverablesPerSession', 'get').mockReturnValue(2);
    onTestFinished(() => limit.mockRestore());
    const names = ['a.md', 'b.md', 'c.md', 'a.md'];
    const deliverables = names.map((name) => ({ name, mediaType: 'text/markdown', data: btoa(name) }));
    const calls = names.map((name) => ({ name: 'write_deliverable', input: { name, content: name } }));
    metered.model.reply = ({ results }) => (results.length > 0 ? 'done' : { calls });
    const endpoint = { url: tools.serve(() => ({ output: 'done', deliverables })).url };
    await api.hire(from === 'tool' ? { tools: [{ type: 'deliverables' }] } : { endpoint });

    const run = await api.delegate(from, 'Write.');
    expect(run).toMatchObject({ status: 'completed', warnings: [expect.stringMatching(/^Not saved.*"c\.md"/)] });
    expect(run.deliverables.map(({ name, version }) => `${name} ${version}`).sort()).toEqual(['a.md 2', 'b.md 1']);
  },
);
