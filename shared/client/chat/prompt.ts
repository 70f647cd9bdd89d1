/** What the user has written or answered, in the API's terms. */
import type { FileUIPart } from 'ai';
import type { AnswerInput } from '../../contract/pending.ts';
import type { SubthreadClient } from '../client.ts';
import { SubthreadError } from '../error.ts';
import type { FileBytes } from '../files.ts';
import type { ChatMessage, ToolPart } from './message.ts';

export function textOf({ parts }: ChatMessage): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
}

async function bytesOf(client: SubthreadClient, thread: string, part: FileUIPart, name: string): Promise<Blob> {
  const run = part.providerMetadata?.subthread?.run;
  if (typeof run === 'string') return client.files.download(thread, run, name);
  // On a server, fetching any address that a message names would reach whatever the server can reach.
  if (/^(data|blob):/.test(part.url)) return (await fetch(part.url)).blob();
  throw new SubthreadError('invalid_request', `files: give ${JSON.stringify(name)} as a data: or blob: URL.`);
}

/** A run's files need names that differ, and pasted images all have the same one, or none. */
export function filesOf(client: SubthreadClient, thread: string, { parts }: ChatMessage): Promise<FileBytes[]> {
  const files = parts.filter((part) => part.type === 'file');
  const names = files.map(({ filename }) => filename || 'file');
  return Promise.all(
    files.map(async (part, index) => {
      const given = names[index] as string;
      const name = names.indexOf(given) === index ? given : `${index + 1}-${given}`;
      return { name, mediaType: part.mediaType, data: await bytesOf(client, thread, part, given) };
    }),
  );
}

export function answerOf(part: ToolPart): AnswerInput {
  if (part.approval) return { approve: Boolean(part.approval.approved), reason: part.approval.reason };
  if (part.state === 'output-error') return { output: part.errorText, isError: true };
  return { output: typeof part.output === 'string' ? part.output : JSON.stringify(part.output ?? null) };
}
