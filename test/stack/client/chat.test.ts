import { Chat } from '@ai-sdk/react';
import { expect, test } from 'vitest';
import { openChat } from '../../../shared/client/ai-sdk.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { POLL, slowText, startDoors } from '../doors/doors.ts';

const { stack, api, model } = await startDoors();
const client = new SubthreadClient(stack);
await api.ok('PATCH', '/agents/helper', {
  tools: [{ type: 'client', name: 'locate', description: 'd', inputSchema: { type: 'object' } }],
});
for (const [name, approval] of Object.entries({ mine: 'owner', staffs: true })) {
  await api.ok('PUT', `/agents/boss/attachments/${name}`, { target: 'writer', description: 'd', approval });
}
const { key } = await client.keys.create({ scopes: ['read', 'run'], owner: 'ann', agents: ['boss'] });

async function open(options = {}, init = {}) {
  const opened = await openChat({ url: stack.url, key, agent: 'boss', ...options });
  return new Chat({ ...opened, ...init });
}
const reload = (chat, options = {}) => open({ thread: threadOf(chat), ...options });
const threadOf = (chat) => chat.messages[1].metadata.thread;
const parts = (chat, type) => chat.lastMessage.parts.filter((part) => part.type === type);
const texts = (chat) => chat.messages.map(({ parts }) => parts.flatMap((part) => part.text ?? []).join('|'));
const call = (name, prompt) => ({ name, input: { prompt } });

/** The boss makes these calls, and then says what they gave. */
function bossCalls(calls, child?) {
  model.reply = (request) => {
    if (request.results.length > 0) return request.results.map(({ text }) => text).join('\n');
    return request.prompt === 'Go.' ? { calls } : child(request);
  };
}

test('a reply has its reasoning, calls, sub-agents and deliverables, and is the same when loaded again', async () => {
  const save = call('writer', '/call write_deliverable {"name":"a.txt","content":"Robots"}');
  model.reply = ({ results }) => (results.length > 0 ? 'Done.' : { reasoning: 'Hm.', text: 'Wait.', calls: [save] });
  // A key of the workspace may name a thread that does not exist yet.
  const chat = await open({ key: stack.key, thread: 'named' });
  await chat.resumeStream();
  await chat.sendMessage({ text: 'Go.' });

  expect(chat.lastMessage.parts).toMatchObject([
    ...[{ type: 'step-start' }, { type: 'reasoning', text: 'Hm.' }, { type: 'text', text: 'Wait.' }],
    { type: 'tool-writer', state: 'output-available', input: save.input },
    { type: 'data-subagent', data: { name: 'writer', status: 'completed' } },
    { type: 'data-deliverable', data: { name: 'a.txt', version: 1 } },
    ...[{ type: 'step-start' }, { type: 'text', text: 'Done.' }],
  ]);
  expect(chat.lastMessage.metadata).toMatchObject({ thread: 'named', status: 'completed' });
  const { messages, transport } = await openChat({ ...stack, agent: 'boss', thread: 'named' });
  expect(messages).toEqual(chat.messages);
  const { url } = await transport.link(parts(chat, 'data-deliverable')[0].data);
  expect(await (await fetch(url)).text()).toBe('Robots');
});

test('a step that is tried again replaces what was shown of it', async () => {
  const first = slowText();
  model.reply = () => (model.requests.length === 1 ? { fault: 'cut', text: first.text } : 'Right.');
  const chat = await open();
  const sent = chat.sendMessage({ text: 'Go.' });
  first.say('Wrong');
  await expect.poll(() => texts(chat), POLL).toEqual(['Go.', 'Wrong']);
  first.end();
  await sent;
  expect(texts(chat)).toEqual(['Go.', 'Right.']);
});

test("a sub-agent's client tool goes to onToolCall, and the reply goes on with its output", async () => {
  bossCalls([call('shared', 'Where?')], () => ({ calls: [{ name: 'locate', input: {} }] }));
  const onToolCall = ({ toolCall: { toolCallId, toolName: tool } }) =>
    void chat.addToolOutput({ tool, toolCallId, output: { city: 'Oslo' } });
  const chat = await open({}, { onToolCall });
  await chat.sendMessage({ text: 'Go.' });
  await expect.poll(() => chat.lastMessage.metadata.status, POLL).toBe('completed');
  expect(texts(chat)).toEqual(['Go.', expect.stringMatching(/city.*Oslo/)]);
  expect(parts(chat, 'data-subagent')).toMatchObject([{ data: { status: 'completed', text: '' } }]);
});

test("the owner is asked for their own approvals, and waits for the staff's", async () => {
  bossCalls([call('mine', 'One'), call('staffs', 'Two')]);
  const chat = await open();
  await chat.sendMessage({ text: 'Go.' });
  const [asked] = parts(chat, 'tool-mine');
  expect(asked).toMatchObject({ state: 'approval-requested', input: { prompt: 'One' } });
  expect(parts(chat, 'tool-staffs')).toMatchObject([{ state: 'input-available', input: null }]);

  await chat.addToolApprovalResponse({ id: asked.approval.id, approved: false, reason: 'Too dear' });
  await expect.poll(() => parts(chat, 'tool-mine')[0].state, POLL).toBe('output-denied');
  expect(parts(chat, 'data-waiting')).toMatchObject([{ data: [{ name: 'staffs' }] }]);
  const { thread, run } = chat.lastMessage.metadata;
  await client.runs.answer(thread, (await client.runs.get(thread, run)).pending[0], { approve: true });
  await expect.poll(() => chat.status, POLL).toBe('ready');
  expect(texts(chat)[1]).toMatch(/Too dear.*Two/s);
  expect(parts(chat, 'data-waiting')).toMatchObject([{ data: [] }]);
});

test('a new message withdraws the question that the user has left unanswered', async () => {
  bossCalls([call('mine', 'One')]);
  const chat = await open();
  await chat.sendMessage({ text: 'Go.' });
  model.reply = () => 'Fine.';
  await chat.sendMessage({ text: 'Never mind.' });
  const statuses = (await reload(chat)).messages.flatMap(({ metadata }) => metadata?.status ?? []);
  expect(statuses).toEqual(['cancelled', 'completed']);
});

test("a failed run is the chat's error, and regenerating sends its message and files once more", async () => {
  model.reply = () => ({ fault: 'bad-request' });
  const first = await open();
  const file = (text) => ({ type: 'file', filename: 'a.txt', mediaType: 'text/plain', url: `data:,${text}` });
  await first.sendMessage({ text: 'Read.', files: [file('Alpha'), file('Beta')] });
  expect([first.status, first.lastMessage.metadata.status]).toEqual(['error', 'failed']);

  model.reply = ({ prompts, text }) => `${prompts.length} ${text.match(/Alpha|Beta/g)}`;
  const chat = await reload(first);
  await chat.regenerate();
  expect(texts(await reload(chat))).toEqual(['Read.', '1 Alpha,Beta']);
});

test('a file that is named by an address is refused, and nothing is undone for it', async () => {
  const chat = await open();
  await chat.sendMessage({ text: 'Go.' });
  const thread = threadOf(chat);
  const files = [{ type: 'file', mediaType: 'text/plain', url: `${stack.url}/v1/health` }];
  await chat.sendMessage({ text: 'Again.', files, messageId: chat.messages[0].id });
  expect(chat.error.message).toContain('data: or blob: URL');
  expect(texts(await open({ thread }))).toEqual(['Go.', 'ok']);
});

test('a remembered thread that is gone is replaced', async () => {
  const made = [];
  const chat = await open({ thread: 'deleted', onThread: (thread) => made.push(thread) });
  await chat.sendMessage({ text: 'Go.' });
  expect([made, texts(chat)]).toEqual([[threadOf(chat)], ['Go.', 'ok']]);
});

test('a reply that is regenerated while it is written does not come back', async () => {
  const first = slowText();
  model.reply = () => (model.requests.length === 1 ? { text: first.text } : 'Right.');
  const chat = await open();
  const sent = chat.sendMessage({ text: 'Go.' });
  first.say('Wrong');
  await expect.poll(() => texts(chat), POLL).toEqual(['Go.', 'Wrong']);
  await Promise.all([sent, chat.regenerate()]);
  expect([chat.status, texts(chat)]).toEqual(['ready', ['Go.', 'Right.']]);
});

test("sending a refused message again undoes the chat's later ones, and none of another page", async () => {
  const refused = { text: 'One.', files: [{ type: 'file', mediaType: 'text/plain', url: 'file:///a' }] };
  const { id: thread } = await client.threads.create({ owner: 'ann' });
  const chat = await open({ thread });
  const editAt = (place, text) => chat.sendMessage({ text, messageId: chat.messages[place].id });
  await chat.sendMessage(refused);
  await chat.sendMessage({ text: 'Two.' });
  await editAt(0, 'One.');

  await chat.sendMessage(refused);
  await client.sendMessage({ thread, agent: 'boss', prompt: 'Elsewhere.' });
  await editAt(2, 'Three.');
  expect(texts(await open({ thread }))).toEqual(['One.', 'ok', 'Elsewhere.', 'ok', 'Three.', 'ok']);
});

test('two first messages that are sent at once go to one thread', async () => {
  const made = [];
  const chat = await open({ onThread: (thread) => made.push(thread) });
  await Promise.all(['One.', 'Two.'].map((text) => chat.sendMessage({ text })));
  expect(made).toHaveLength(1);
  expect(await client.runs.list(made[0]).all()).toHaveLength(2);
});
