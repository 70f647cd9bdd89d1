import type { SharedV4ProviderMetadata } from '@ai-sdk/provider';
import { isJsonObject } from '../../../../shared/contract/json.ts';
import type { ProviderOptions } from '../../../../shared/session/entries.ts';
import type { Events } from './adapter.ts';
import { type Fields, mending, numbersOnly } from './mending.ts';
import { isOpenAIModel } from './openai.ts';

/** What a server put in a reply beyond the standard, and may want back. It is stored in the options of a part. */
export interface Extras {
  model: string;
  /** Fields of the message, such as `reasoning_details` and `thinking_blocks`. */
  message?: Fields;
  /** Fields of a call, such as `extra_content`. */
  call?: Fields;
  /** The server's id for a call, where the log cannot keep that as the call's id. */
  id?: string;
  /** Where the server puts reasoning, if not in `reasoning_content`. */
  reasoningField?: 'reasoning';
}

export function extrasOf(options: ProviderOptions | undefined): Extras | undefined {
  return options?.chat as Extras | undefined;
}

/** The fields that the AI SDK reads, and those that describe a reply and have no place in a request. */
const MESSAGE_FIELDS = new Set(
  'role content refusal tool_calls function_call reasoning reasoning_content annotations audio images index channel token_id'.split(
    ' ',
  ),
);
const CALL_FIELDS = new Set(['index', 'id', 'type', 'function']);
const PORTABLE_ID = /^[\w-]{0,40}$/;
/** The fields of a reasoning block whose text is streamed in pieces. */
const STREAMED_TEXT = ['text', 'summary', 'thinking'];

/** A block is continued by the next chunk until it is signed. */
function continues(block: unknown, piece: unknown): block is Fields {
  if (!isJsonObject(block) || !isJsonObject(piece) || block.signature) return false;
  const isSame = block.type === piece.type && block.index === piece.index && (!piece.id || piece.id === block.id);
  return isSame && STREAMED_TEXT.some((name) => typeof block[name] === 'string');
}

/** Puts a field together from its chunks, as the server would have sent it had it not streamed. */
function joined(earlier: unknown, added: unknown): unknown {
  if (typeof earlier === 'string' && typeof added === 'string') return earlier === added ? earlier : earlier + added;
  if (isJsonObject(earlier) && isJsonObject(added)) return gather(earlier, added, new Set());
  if (!Array.isArray(earlier) || !Array.isArray(added)) return added;
  const block: unknown = earlier.at(-1);
  if (continues(block, added[0])) {
    for (const [name, value] of Object.entries(added.shift())) {
      block[name] = STREAMED_TEXT.includes(name) ? `${block[name] ?? ''}${value ?? ''}` : (value ?? block[name]);
    }
  }
  for (const item of added) earlier.push(item);
  return earlier;
}

function gather(into: Fields, chunk: Fields, standard: Set<string>): Fields {
  for (const [name, value] of Object.entries(chunk)) {
    if (standard.has(name) || name === '__proto__' || value === null) continue;
    into[name] = Object.hasOwn(into, name) ? joined(into[name], value) : value;
  }
  return into;
}

function unlessEmpty(fields: Fields): Fields | undefined {
  const kept = Object.entries(fields).filter(([, value]) => !['""', '[]', '{}'].includes(JSON.stringify(value)));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/**
 * Reads a reply on its way to the AI SDK, which drops the fields that it does not know. `fetch` notes them, and mends
 * what the SDK would refuse. `amend` then attaches them to the reply's parts.
 */
export function watchChat(model: string, send: typeof fetch): { fetch: typeof fetch; amend(events: Events): Events } {
  const message: Fields = {};
  const calls: { id: unknown; index: unknown; fields: Fields }[] = [];
  let reasoningField: Extras['reasoningField'];
  /** An error inside a reply, kept whole: the AI SDK keeps only its outermost message. */
  let failure: Fields | undefined;

  function noteCall(piece: Fields): void {
    const { id, index } = piece;
    const called = isJsonObject(piece.function) ? piece.function : {};
    if (isJsonObject(called.arguments)) called.arguments = JSON.stringify(called.arguments);
    let call = calls.findLast((known) => (id ? known.id === id : !called.name && known.index === index));
    if (!call) {
      call = { id, index, fields: {} };
      calls.push(call);
    }
    gather(call.fields, piece, CALL_FIELDS);
  }

  function inspect(chunk: Fields): Fields {
    const choice: unknown = Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
    // A router reports a failure of the provider behind it beside an ordinary choice, or inside one.
    const error = chunk.error ?? (isJsonObject(choice) ? choice.error : undefined);
    if (error) {
      failure = { error };
      return { error: { message: 'The server reported an error' } };
    }
    const delta = isJsonObject(choice) ? (choice.delta ?? choice.message) : undefined;
    if (isJsonObject(delta)) {
      gather(message, delta, MESSAGE_FIELDS);
      if (delta.reasoning && !delta.reasoning_content) reasoningField = 'reasoning';
      if (Array.isArray(delta.tool_calls)) delta.tool_calls.filter(isJsonObject).forEach(noteCall);
    }
    return chunk.choices || chunk.usage ? { choices: chunk.choices ?? [], usage: numbersOnly(chunk.usage) } : chunk;
  }

  /** An id that two calls share would not tell their results apart, and OpenAI refuses a long one from any source. */
  const isWorthKeeping = (id: string, all: { toolCallId: string }[]): boolean =>
    !PORTABLE_ID.test(id) &&
    id.isWellFormed() &&
    !isOpenAIModel(model) &&
    all.filter(({ toolCallId }) => toolCallId === id).length === 1;

  const stored = (extras: Omit<Extras, 'model'>): SharedV4ProviderMetadata | undefined =>
    Object.values(extras).some(Boolean) ? ({ chat: { model, ...extras } } as SharedV4ProviderMetadata) : undefined;

  async function* withWholeErrors(events: Events): Events {
    try {
      for await (const event of events) {
        if (event.type === 'error') throw event.error;
        yield event;
      }
    } catch (error) {
      throw failure ?? error;
    }
  }

  return {
    fetch: mending(send, inspect),

    async *amend(events) {
      // Calls are held until the end, because the message's fields may follow them.
      const held = [];
      for await (const event of withWholeErrors(events)) {
        if (event.type === 'tool-call') {
          held.push(event);
          continue;
        }
        if (event.type === 'reasoning-start') {
          yield { ...event, providerMetadata: stored({ reasoningField }) };
          continue;
        }
        if (event.type === 'finish') {
          // On a call, the fields outlast the step's reasoning: a router refuses a call that comes back without them.
          const fields = unlessEmpty(message);
          const marker = held.length > 0 ? { chat: { model } } : stored({ message: fields });
          if (fields) yield { type: 'reasoning-end', id: 'extras', providerMetadata: marker };
          for (const [position, call] of held.entries()) {
            const noted = calls.find(({ id }) => id === call.toolCallId) ?? calls[position];
            const providerMetadata = stored({
              message: position === 0 ? fields : undefined,
              call: noted && unlessEmpty(noted.fields),
              id: isWorthKeeping(call.toolCallId, held) ? call.toolCallId : undefined,
            });
            yield { ...call, providerMetadata };
          }
        }
        yield event;
      }
    },
  };
}
