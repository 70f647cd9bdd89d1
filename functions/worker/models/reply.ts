import type { LanguageModelV4StreamPart, SharedV4Warning } from '@ai-sdk/provider';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { byteLength } from '../../../shared/contract/text.ts';
import type { ProviderOptions } from '../../../shared/session/entries.ts';
import type { Events } from './adapters/adapter.ts';
import { type Split, splitAtLoneClosingTag, ThinkTags } from './think-tags.ts';
import type { FaultKind, ModelRequest, Reply, ReplyPart, Written } from './types.ts';

export type Finish = Extract<LanguageModelV4StreamPart, { type: 'finish' }>;

/** A reply that began well and cannot be used. */
export class BrokenReply extends Error {
  readonly kind: FaultKind;

  constructor(kind: FaultKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export const TOO_LARGE = `The reply ran past ${LIMITS.replyBytes / 2 ** 20} MiB`;
/** What a part costs to store, however little it holds. */
const PART_BYTES = 64;

/** A signature arrives on any of a block's events, sometimes in pieces of its own. */
function merged(earlier: ProviderOptions | undefined, added: ProviderOptions): ProviderOptions {
  const entries = Object.entries(added).map(([provider, fields]) => [provider, { ...earlier?.[provider], ...fields }]);
  return { ...earlier, ...Object.fromEntries(entries) };
}

function sizeOf(options: ProviderOptions | undefined): number {
  return options ? JSON.stringify(options).length : 0;
}

/** Throws unless the provider has said that the reply is whole. The AI SDK does not know every server's reasons. */
export function endingOf({ finishReason: { unified, raw = '' } }: Finish): Reply['finish'] {
  if (/context_window/.test(raw)) throw new BrokenReply('overflow', 'The reply ran past the context window');
  if (/malformed|unexpected_tool/i.test(raw)) throw new BrokenReply('resample', `The reply was given up: ${raw}`);
  if (unified === 'error' || unified === 'interrupted') throw new BrokenReply('unavailable', 'The stream broke off');
  if (/error|abort|insufficient/i.test(raw)) throw new BrokenReply('unavailable', `The reply was given up: ${raw}`);
  if (unified === 'length' || /^(model_length|max_tokens)$/i.test(raw)) return 'length';
  return unified === 'content-filter' || /^(content_filter|safety|sensitive|prohibited)/i.test(raw)
    ? 'refusal'
    : 'done';
}

/** The AI SDK leaves out or changes a setting that it knows the model to refuse. The agent's owner is told. */
function settingWarnings(warnings: SharedV4Warning[]): string[] {
  const fields: Record<string, string> = {
    temperature: 'temperature',
    reasoning: 'reasoningEffort',
    maxOutputTokens: 'maxOutputTokens',
  };
  return warnings.flatMap((warning) => {
    if (!('feature' in warning)) return [];
    const field = fields[warning.feature];
    const why = warning.details?.split(/ If the model/)[0]?.replace(/\.$/, '') ?? 'the model does not take it';
    return field ? `${field} was not sent as it is set: ${why}.` : [];
  });
}

/** Gathers one reply from its events. What it has gathered can still be read after the stream has failed. */
export class ReplyReader {
  warnings: string[] = [];
  readonly #parts: ReplyPart[] = [];
  readonly #open = new Map<string, Written>();
  readonly #tags = new ThinkTags();
  readonly #onText: ModelRequest['onText'];
  #inBand: Written | undefined;
  #bytes = 0;
  /** Input that has been streamed, of calls that are not yet whole. */
  #inputBytes = 0;
  #writtenBytes = 0;

  constructor(onText?: ModelRequest['onText']) {
    this.#onText = onText;
  }

  /** Text, reasoning and calls' input: all that the model is known to have written. */
  get writtenBytes(): number {
    return this.#writtenBytes + this.#inputBytes;
  }

  get parts(): ReplyPart[] {
    return this.#parts.filter(
      (part) => part.type === 'call' || part.text || (part.type === 'reasoning' && part.options),
    );
  }

  async read(events: Events): Promise<Finish> {
    for await (const event of events) {
      if (event.type === 'error') throw event.error;
      if (event.type === 'finish') {
        this.#end();
        return event;
      }
      this.#take(event);
    }
    throw new BrokenReply('unavailable', 'The stream broke off');
  }

  #take(event: LanguageModelV4StreamPart): void {
    switch (event.type) {
      case 'stream-start':
        this.warnings = settingWarnings(event.warnings);
        break;
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning';
        const block = this.#open.get(type + event.id) ?? this.#begin(type, event.providerMetadata);
        if (event.type.endsWith('end')) this.#open.delete(type + event.id);
        else this.#open.set(type + event.id, block);
        if (event.providerMetadata) {
          const options = merged(block.options, event.providerMetadata);
          this.#count(sizeOf(options) - sizeOf(block.options));
          block.options = options;
        }
        if (!('delta' in event)) break;
        this.#countWritten(event.delta);
        if (type === 'text') this.#addText(block, this.#tags.push(event.delta));
        else this.#write(block, event.delta);
        break;
      }
      case 'tool-input-delta':
        this.#inputBytes += byteLength(event.delta);
        this.#count(0);
        break;
      case 'tool-call': {
        const { toolCallId: id, toolName: name, input, providerMetadata: options } = event;
        this.#inputBytes = Math.max(0, this.#inputBytes - byteLength(input));
        this.#countWritten(name + input);
        this.#count(PART_BYTES + id.length + sizeOf(options));
        this.#parts.push({ type: 'call', id, name, input, options });
      }
    }
  }

  /** Neighbouring blocks of plain text are one part. With citations, a single space may be a block of its own. */
  #begin(type: Written['type'], options: ProviderOptions | undefined): Written {
    const last = this.#parts.at(-1);
    if (type === 'text' && last?.type === 'text' && !last.options && !options) return last;
    const block: Written = { type, text: '' };
    this.#count(PART_BYTES);
    this.#parts.push(block);
    return block;
  }

  #addText(block: Written, { reasoning, text }: Split): void {
    this.#addInBand(block, reasoning);
    this.#write(block, text);
  }

  #write(block: Written, text: string): void {
    block.text += text;
    if (text) this.#onText?.(text, block.type);
  }

  #addInBand(before: Written, reasoning: string): void {
    if (!this.#inBand && reasoning.trim()) {
      this.#inBand = { type: 'reasoning', text: '' };
      this.#parts.splice(this.#parts.indexOf(before), 0, this.#inBand);
    }
    if (this.#inBand) this.#write(this.#inBand, reasoning);
  }

  #end(): void {
    const block = this.#parts.findLast((part): part is Written => part.type === 'text');
    if (!block) return;
    this.#addText(block, this.#tags.end());
    // A server that has told reasoning from text once would have done so here.
    const late = this.#parts.some(({ type }) => type === 'reasoning') ? undefined : splitAtLoneClosingTag(block.text);
    if (!late) return;
    this.#addInBand(block, late.reasoning);
    block.text = late.text;
  }

  #countWritten(text: string): void {
    const bytes = byteLength(text);
    this.#count(bytes);
    this.#writtenBytes += bytes;
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes + this.#inputBytes > LIMITS.replyBytes) throw new BrokenReply('oversized', TOO_LARGE);
  }
}
