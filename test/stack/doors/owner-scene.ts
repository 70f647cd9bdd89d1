/** Alice's threads, with a marker in every place that someone must not see. */
import { expect, vi } from 'vitest';
import { apiOf } from '../api/service.ts';
import { call, POLL, type startWorld } from '../worker/world.ts';
import { slowText } from './doors.ts';

/** What Alice may see, and no other owner. */
export const HERS = ['title', 'prompt', 'file', 'answer', 'deliverable'].map((what) => `HERS-${what}`);

/** What only a key with `traces` may see. */
export const TRACES = [
  ...['reasoning', 'tool-input', 'tool-result', 'approval-input', 'failure'],
  ...['sub-prompt', 'sub-text', 'sub-answer', 'sub-draft'],
].map((what) => `TRACE-${what}`);

/** What no owner key may see. */
export const CONFIGURATION = ['instructions', 'description'].map((what) => `CONFIG-${what}`);

type World = Awaited<ReturnType<typeof startWorld>>;

function unfinished(text: string) {
  const reply = slowText();
  reply.say(text);
  return { reasoning: 'TRACE-reasoning', text: reply.text };
}

/** `boss` hands each prompt on to `helper`, with a word that says how that is to go. */
export function replyTo({ system, prompt, results }) {
  const how = /finish|pause|hang|fail|ponder/.exec(prompt)?.[0];
  const thinking = (answer) => ({ reasoning: 'TRACE-reasoning', ...answer });
  const lookUp = call('look', { query: 'TRACE-tool-input' });
  if (system.includes('of the boss')) {
    if (how === 'ponder') return unfinished('HERS-answer');
    if (results.length > 0 || !how) return thinking({ text: 'HERS-answer' });
    return thinking({ calls: [lookUp, call('shared', { prompt: `TRACE-sub-prompt: ${how}` })] });
  }
  if (how === 'fail') return { fault: 'worded', status: 404, message: 'TRACE-failure' };
  if (how === 'hang') return unfinished('TRACE-sub-draft');
  if (results.length > 0) return thinking({ text: 'TRACE-sub-answer' });
  if (how === 'pause') return { calls: [call('refund', { query: 'TRACE-approval-input' }), call('ask')] };
  const write = call('write_deliverable', { name: 'a.txt', content: 'HERS-deliverable' });
  return thinking({ text: 'TRACE-sub-text', calls: [lookUp, write] });
}

/** In one thread all has ended, in one a sub-agent is paused, and in one each a sub-agent and `boss` are in mid-reply. */
export async function setScene({ stack, model, tools, hire }: World) {
  model.reply = replyTo;
  const look = tools.tool('look', () => 'TRACE-tool-result', { description: 'CONFIG-description' }).config;
  const refund = tools.tool('refund', () => 'refunded', { approval: true }).config;
  const ask = { type: 'client', name: 'ask', description: 'CONFIG-description', inputSchema: {} };
  const staff = await hire({
    instructions: 'CONFIG-instructions',
    tools: [look, refund, ask, { type: 'deliverables' }],
  });
  await staff.ok('PATCH', '/agents/boss', { instructions: 'CONFIG-instructions of the boss', tools: [look] });
  const mint = async (owner: string, more = {}) =>
    (await staff.ok('POST', '/keys', { scopes: ['read', 'run'], owner, agents: ['boss'], ...more })).key;
  const keys = { alice: await mint('alice'), traces: await mint('alice', { traces: true }), bob: await mint('bob') };
  const alice = apiOf(stack, keys.alice);

  async function converse(query: string, ...hows: string[]): Promise<string> {
    const { id } = await alice.ok('POST', '/threads', { title: 'HERS-title' });
    const files = [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('HERS-file') }];
    for (const how of hows) {
      const message = { agent: 'boss', prompt: `HERS-prompt: ${how}`, files, stream: true };
      await alice.ok('POST', `/threads/${id}/messages?${query}`, message);
    }
    return id;
  }
  const threads = await Promise.all([
    converse('wait=25', 'finish', 'fail'),
    converse('wait=25&until=pending', 'pause'),
    converse('wait=0', 'hang'),
    converse('wait=0', 'ponder'),
  ]);
  const inMidReply = () => model.requests.filter(({ prompt }) => /TRACE-sub-prompt: hang|ponder/.test(prompt));
  await vi.waitFor(() => expect(inMidReply()).toHaveLength(2), POLL);
  // A sub-agent's text is kept only from when someone watches it.
  const [, child] = await staff.runs(threads[2]);
  const watch = () => staff.ok('GET', `/threads/${child.thread}/runs/${child.id}/events`);
  await vi.waitFor(async () => expect(await watch()).toContain('TRACE-sub-draft'), POLL);

  const file = { name: 'up.txt', mediaType: 'text/plain', size: 9 };
  const { id: uploaded, upload } = await alice.ok('POST', `/threads/${threads[0]}/files`, file);
  expect((await fetch(upload.url, { ...upload, body: 'HERS-file' })).status).toBe(200);
  return { staff, keys: { ...keys, staff: staff.minted.key }, threads, uploaded };
}
