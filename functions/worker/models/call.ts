import { wellFormed } from '../../../shared/session/context.ts';
import { frameTokens, messageTokens, sum, textTokens } from '../../../shared/session/tokens.ts';
import { faultOf } from './faults.ts';
import { toPrompt, withCachePoints } from './prompt.ts';
import type { Models, Quirks } from './providers.ts';
import { readReply } from './reply.ts';
import type { Fault, ModelRequest, Reply } from './types.ts';

function quirkIn({ said }: Fault, known: Quirks): Quirks | undefined {
  if (!known.maxTokens && said.includes('max_completion_tokens')) return { maxTokens: true };
  if (!known.streamOptions && said.includes('stream_options')) return { streamOptions: true };
  if (!known.reasoning && said.includes('reasoning_content')) {
    return { reasoning: /passed back|missing/i.test(said) ? 'always' : 'never' };
  }
  if (!known.cachePoints && /prompt caching|cache_control|cachePoint/i.test(said)) return { cachePoints: true };
  return undefined;
}

/** A server that counts no tokens is given our estimate, or no limit on tokens would hold for it. */
function counted(request: ModelRequest, reply: Reply): Reply {
  if (reply.usage.inputTokens + reply.usage.outputTokens > 0) return reply;
  const inputTokens = frameTokens(request) + messageTokens(request.messages);
  const outputTokens = sum(reply.parts.map((part) => textTokens(part.type === 'call' ? part.input : part.text)));
  return { ...reply, usage: { ...reply.usage, inputTokens, outputTokens } };
}

/** One try at one model. A request that the model refuses for its form is adapted and sent again at once. */
export async function callModel(models: Models, request: ModelRequest): Promise<Reply | Fault> {
  const { model: name, maxOutputTokens, signal } = request;
  const plain = await toPrompt(request.system, request.messages, request.readFile);
  const tools = wellFormed(request.tools).map((tool) => ({
    type: 'function' as const,
    ...tool,
    // A schema may leave these two out, but providers refuse one that does.
    inputSchema: { type: 'object' as const, properties: {}, ...tool.inputSchema },
  }));
  let quirks = models.quirks.get(name) ?? {};

  for (;;) {
    const model = await models.open(name, quirks);
    const prompt = request.cache && !quirks.cachePoints ? withCachePoints(plain) : plain;
    let fault: Fault;
    try {
      signal.throwIfAborted();
      await request.beforeSend?.();
      const { stream } = await model.doStream({ prompt, tools, maxOutputTokens, abortSignal: signal });
      const reply = await readReply(stream, request.onText);
      // Only a quirk that has led to a reply is kept for other runs.
      if (Object.keys(quirks).length > 0) models.quirks.set(name, quirks);
      return counted(request, reply);
    } catch (error) {
      signal.throwIfAborted();
      fault = faultOf(name, error);
    }

    const quirk = quirkIn(fault, quirks);
    if (!quirk) return fault;
    quirks = { ...quirks, ...quirk };
  }
}
