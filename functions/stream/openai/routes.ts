import type { ChatInput, ChatModel } from '../../../shared/contract/chat.ts';
import { Slug } from '../../../shared/contract/common.ts';
import { Problem } from '../../../shared/contract/problem.ts';
import { OwnerId } from '../../../shared/contract/threads.ts';
import type { Call, Handlers } from '../../../shared/http/call.ts';
import { submitterOf, threadHeader } from '../../../shared/http/submitter.ts';
import { checkOutputSchema } from '../../../shared/runs/output-schema.ts';
import { type Submitted, sendMessage } from '../../../shared/runs/submit.ts';
import { digest } from '../../../shared/session/key.ts';
import { all } from '../../../shared/store/listing.ts';
import type { StoredAgent } from '../../../shared/store/records.ts';
import type { WorkspaceStore } from '../../../shared/store/workspace-store.ts';
import { eventStream } from '../sse.ts';
import { chunks, completion, runHeaders } from './answer.ts';
import { allSaid, lastSaid } from './messages.ts';
import { sendOnce } from './retries.ts';

/** A client's default, such as "gpt-4.1", is a model that is not there, although no agent could have that id. */
async function findModel(workspace: WorkspaceStore, id: string): Promise<StoredAgent> {
  const agent = Slug.safeParse(id).success && (await workspace.agents.get(id));
  if (agent) return agent;
  throw new Problem(
    'agent_not_found',
    `model: there is no agent ${JSON.stringify(id)}; use an agent's id, as GET /openai/v1/models lists them.`,
  );
}

function schemaOf({ response_format: format }: ChatInput): Record<string, unknown> | undefined {
  if (!format || format.type === 'text') return undefined;
  return (format.type === 'json_schema' && format.json_schema.schema) || { type: 'object' };
}

async function send(call: Call<'createChatCompletion'>): Promise<Submitted> {
  const { services, headers, body } = call;
  const named = threadHeader(call);
  const said = named ? lastSaid(body.messages) : allSaid(body.messages);
  const input = { ...said, agent: body.model, outputSchema: schemaOf(body), stream: Boolean(body.stream) };
  await checkOutputSchema(input.outputSchema, 'response_format.json_schema.schema');

  // A key is good within one thread, so its retry must come to the same fresh thread.
  const key = headers['idempotency-key'];
  const thread = named ?? `chat-${digest(key ?? services.randomId() + services.randomId())}`;
  // OpenAI takes any text for `user`, and so did this door before threads had owners.
  const submitter = { ...submitterOf(call, thread), user: OwnerId.safeParse(body.user).data };
  if (!named || key) return sendMessage(submitter, input);
  // OpenAI's own clients number their tries.
  return sendOnce(submitter, input, { body, isRetry: Number(headers['x-stainless-retry-count']) > 0 });
}

function viewModel({ id, createdAt }: StoredAgent): ChatModel {
  return { id, object: 'model', created: Math.floor(createdAt / 1000), owned_by: 'subthread' };
}

export const chat: Handlers<'createChatCompletion' | 'listModels' | 'getModel'> = {
  async createChatCompletion(call) {
    const agent = await findModel(call.workspace, call.body.model);
    const submitted = await send(call);
    const structured = Boolean(schemaOf(call.body) ?? agent.outputSchema);
    const headers = runHeaders(call, submitted);
    return call.body.stream
      ? eventStream(chunks(call, submitted, { structured }), headers)
      : { headers, json: await completion(call, submitted, { structured }) };
  },

  async listModels({ workspace }) {
    return { json: { object: 'list', data: (await all(workspace.agents.list())).map(viewModel) } };
  },

  async getModel({ workspace, params }) {
    return { json: viewModel(await findModel(workspace, params.model)) };
  },
};
