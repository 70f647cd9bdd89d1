import type { ChatMessage, ChatPart } from '../../../shared/contract/chat.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { Problem } from '../../../shared/contract/problem.ts';
import { InlineFile, Prompt } from '../../../shared/contract/runs.ts';
import { isBlank } from '../../../shared/contract/text.ts';
import { validate } from '../../../shared/contract/validate.ts';
import type { SeedTurn } from '../../../shared/session/entries.ts';

// A turn has a prompt, so these stand in where a conversation has none.
const ONLY_FILES = '(See the attached files.)';
const OPENING = '(The conversation begins.)';

export interface Said {
  prompt: string;
  files: InlineFile[];
  seed?: SeedTurn[];
}

function partsOf({ content }: ChatMessage): ChatPart[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

function paragraphs(texts: string[]): string {
  return texts.filter((text) => !isBlank(text)).join('\n\n');
}

/** A file counts as `fileText`. */
function textOf(message: ChatMessage, fileText = ''): string {
  const texts = partsOf(message).map((part) => {
    if (part.type === 'text') return part.text;
    return part.type === 'refusal' ? part.refusal : fileText;
  });
  return paragraphs(texts);
}

function filesOf(messages: ChatMessage[]): InlineFile[] {
  const given = messages.flatMap(partsOf).flatMap((part): { file_data: string; filename?: string }[] => {
    if (part.type === 'image_url') return [{ file_data: part.image_url.url }];
    return part.type === 'file' ? [part.file] : [];
  });
  if (given.length > LIMITS.files) {
    throw new Problem('invalid_request', `messages: a prompt may have ${LIMITS.files} files; send fewer.`);
  }

  const names = new Set<string>();
  return given.map(({ file_data: url, filename }, index) => {
    const [start, mediaType, ending] = /^data:([\w.+-]+\/([\w.-]+)[^,]{0,150});base64,/.exec(url) ?? [];
    if (!start) {
      throw new Problem(
        'invalid_request',
        'messages: the service downloads nothing; send each image or file as a base64 data: URL.',
      );
    }
    let name = filename ?? `file-${index + 1}.${ending}`;
    while (names.has(name)) name = `${index + 1}-${name}`;
    names.add(name);
    return validate(InlineFile, { name, mediaType, data: url.slice(start.length) }, 'messages');
  });
}

function promptOf(messages: ChatMessage[], preface = ''): Said {
  const files = filesOf(messages);
  const text = paragraphs(messages.map((message) => textOf(message))) || (files.length > 0 ? ONLY_FILES : '');
  if (!text) {
    throw new Problem('invalid_request', 'messages: there is no prompt; end with a user message that has text.');
  }
  return { prompt: validate(Prompt, paragraphs([preface, text]), 'messages'), files };
}

/** For a thread that has its own history. */
export function lastSaid(messages: ChatMessage[]): Said {
  return promptOf(messages.filter(({ role }) => role === 'user').slice(-1));
}

/** For a fresh thread. The agent keeps its own instructions, so the caller's system messages preface the first prompt. */
export function allSaid(messages: ChatMessage[]): Said {
  const result = messages.findIndex(({ role }) => role === 'tool' || role === 'function');
  if (result >= 0) {
    throw new Problem(
      'invalid_request',
      `messages[${result}].role: an agent calls only its own tools, so it cannot take another's result; send it as a user message.`,
    );
  }
  const system: string[] = [];
  const seed: SeedTurn[] = [];
  let asked: ChatMessage[] = [];
  for (const message of messages) {
    const text = textOf(message);
    const last = seed.at(-1);
    if (message.role === 'user') {
      asked.push(message);
    } else if (message.role !== 'assistant') {
      system.push(text);
    } else if (text && last && asked.length === 0) {
      last.output += `\n\n${text}`;
    } else if (text) {
      seed.push({
        prompt: paragraphs(asked.map((one) => textOf(one, '(A file, not kept.)'))) || OPENING,
        output: text,
      });
      asked = [];
    }
  }
  const [first] = seed;
  if (!first) return promptOf(asked, paragraphs(system));
  first.prompt = paragraphs([...system, first.prompt]);
  return { ...promptOf(asked), seed };
}
