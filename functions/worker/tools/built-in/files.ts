import { LIMITS } from '../../../../shared/contract/limits.ts';
import { Problem } from '../../../../shared/contract/problem.ts';
import { findDeliverable } from '../../../../shared/runs/find.ts';
import { whyUndecodable } from '../../../../shared/runtime/encoding.ts';
import { cutMarker } from '../../../../shared/session/context.ts';
import type { FileRef } from '../../../../shared/session/entries.ts';
import { describeFile, fileNamed, historyOf, listing } from '../../../../shared/session/files.ts';
import { fileWarning, textOf } from '../../files/content.ts';
import { readPage } from '../../files/pages.ts';
import type { ToolResult } from '../tool.ts';
import type { SessionReader } from './define.ts';

const MOST_LISTED = 100;
/** A byte of another encoding takes at most this many in UTF-8. */
const MOST_GROWTH = 3;

export function listDeliverables({ state }: SessionReader): string {
  return listing(state, MOST_LISTED) ?? 'This session has no deliverables.';
}

/** A file of the agent's own session: one that it wrote or was sent since the last reset. */
export async function ownFile(
  session: SessionReader,
  { name, version }: { name: string; version?: number },
): Promise<FileRef> {
  const { state } = session;
  const forgotten = version !== undefined && (historyOf(state, name)?.seqs[version - 1] ?? state.seq) <= state.resetSeq;
  const latest = forgotten ? undefined : fileNamed(state, name);
  if (!latest) {
    throw new Problem(
      'deliverable_not_found',
      `There is no such file as ${JSON.stringify(name)}. ${listDeliverables(session)}`,
    );
  }
  return version === undefined ? latest : findDeliverable(session, { name, version });
}

/** The result for a file that gives no text. The run's warnings say so too, since the model may not. */
export function unreadable(file: FileRef, detail: string): ToolResult {
  return { text: `${describeFile(file)} ${detail}.`, isError: true, warnings: [fileWarning(file, detail)] };
}

/** A page of a file's text, from the byte `offset` on. `room` is told the size of the whole text. */
export async function readFileText(
  { blobs }: SessionReader,
  file: FileRef,
  { offset, room, signal }: { offset: number; room(textBytes: number): number; signal: AbortSignal },
): Promise<ToolResult & { isLast?: boolean }> {
  const found = await textOf(blobs, file, signal);
  if ('detail' in found) return unreadable(file, found.detail);
  const { text, next } = await readPage(blobs, found.text, { offset, room: room(found.text.file.size) });
  if (text === undefined) {
    const result = unreadable(file, whyUndecodable(found.text.encoding));
    return next === undefined ? result : { ...result, text: `${result.text} The next part starts at offset ${next}.` };
  }
  const notes = offset === 0 ? found.notes.map((note) => fileWarning(file, note)) : [];
  const lines = [
    ...notes.map((note) => `[${note}]`),
    text,
    ...(next === undefined ? [] : [cutMarker(file.name, next)]),
  ];
  return { text: lines.join('\n'), isLast: next === undefined, warnings: notes };
}

/**
 * A file's text as a tool's result: whole if a result can hold it. Of a longer one it takes more than the model will
 * be shown, because `read_more` is offered only once something has been shown cut.
 */
export function readFromStart(session: SessionReader, file: FileRef, signal: AbortSignal): Promise<ToolResult> {
  const room = (textBytes: number): number =>
    textBytes <= LIMITS.replyBytes ? MOST_GROWTH * LIMITS.replyBytes : 2 * session.resultBytes();
  return readFileText(session, file, { offset: 0, room, signal });
}

/** Adds the text of the files that a tool returned to its result. Pictures, SVG among them, are not read as text. */
export async function withFileTexts(
  session: SessionReader,
  result: ToolResult,
  signal: AbortSignal,
): Promise<ToolResult> {
  const texts = [result.text];
  const warnings = [...(result.warnings ?? [])];
  let room = LIMITS.replyBytes;
  for (const file of result.files ?? []) {
    if (/^image\//i.test(file.mediaType) || result.images?.some(({ blob }) => blob === file.blob)) continue;
    const read =
      room > 0 ? await readFromStart(session, file, signal) : unreadable(file, 'was not read, as the result is full');
    room -= read.text.length;
    texts.push(read.isError ? read.text : `[Text of ${JSON.stringify(file.name)}]\n${read.text}`);
    warnings.push(...(read.warnings ?? []));
  }
  return { ...result, text: texts.filter(Boolean).join('\n'), warnings };
}
