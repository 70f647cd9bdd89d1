import { whyUndecodable } from '../../../shared/runtime/encoding.ts';
import { shownBytes } from '../../../shared/session/context-window.ts';
import type { FileRef, InputFile } from '../../../shared/session/entries.ts';
import { mediaTokens } from '../../../shared/session/tokens.ts';
import type { Blobs } from '../../../shared/store/blobs.ts';
import { contentOf, documentText, fileWarning, type KeptText } from './content.ts';
import { readPage } from './pages.ts';

/** What the images and PDFs of one prompt may take of the context. */
const MEDIA_SHARE = 0.5;
/** Whatever the context: a file that is sent as it is stays in memory, several times over, at every step. */
const MOST_MEDIA_BYTES = 8 * 1024 * 1024;
/** Providers turn each page of a PDF into text and an image, and take no more pages than this. */
const TOKENS_PER_PAGE = 1_600;
const MOST_MEDIA_PAGES = 100;

export interface Presenting {
  blobs: Blobs;
  /** The context's size in tokens. */
  room: number;
  /** Whether there is time to begin on another document. */
  hasTime(): boolean;
  /** Aborts when there is no more time even for a document that was begun, or that waits behind other sessions'. */
  outOfTime: AbortSignal;
  signal: AbortSignal;
}

/** How the model is shown one file, and what the run's warnings say of it. Each detail reads on from its name. */
interface Presented {
  file: InputFile;
  details: string[];
}

function withheld(file: FileRef, detail: string): Presented {
  return { file: { ...file, note: `It ${detail}.` }, details: [`was not shown to the model: it ${detail}`] };
}

class Presenter {
  readonly #given: Presenting;
  readonly #textRoom: number;
  #mediaRoom: number;

  constructor(given: Presenting, fileCount: number) {
    this.#given = given;
    this.#textRoom = shownBytes(given.room, fileCount);
    this.#mediaRoom = given.room * MEDIA_SHARE;
  }

  async present(file: FileRef): Promise<Presented> {
    const content = await contentOf(this.#given.blobs, file);
    switch (content.kind) {
      case 'text':
        return this.#asText(file, content);
      case 'document':
        return this.#document(file, content.isPdf);
      case 'unreadable':
        return withheld(file, content.detail);
      case 'image':
        if (!this.#takeMediaRoom(file)) return withheld(file, 'is too large for the context; send a smaller image');
        return { file: { ...file, mediaType: content.mediaType, media: true }, details: [] };
    }
  }

  async #asText(file: FileRef, { text: stored, notes }: KeptText): Promise<Presented> {
    const { text, next } = await readPage(this.#given.blobs, stored, { offset: 0, room: this.#textRoom });
    if (text === undefined) return withheld(file, whyUndecodable(stored.encoding));
    const note = notes.map((detail) => `It ${detail}.`).join(' ') || undefined;
    if (next === undefined) return { file: { ...file, text, note }, details: notes };
    const cut = `was cut: the model was shown the first ${next} of its ${stored.file.size} bytes of text, and can read on`;
    return { file: { ...file, text, note, cut: true, next }, details: [...notes, cut] };
  }

  async #document(file: FileRef, isPdf: boolean): Promise<Presented> {
    const { blobs, hasTime, outOfTime, signal } = this.#given;
    const unlessOutOfTime = (error: unknown): undefined => {
      if (error !== outOfTime.reason) throw error;
    };
    const read =
      hasTime() && (await documentText(blobs, file, AbortSignal.any([signal, outOfTime])).catch(unlessOutOfTime));
    if (!read) {
      const detail =
        'was not shown to the model, as the files before it took too long; the model can read it on request';
      return { file: { ...file, text: '', cut: true, next: 0 }, details: [detail] };
    }
    const asPdf = { mediaType: 'application/pdf', media: true } as const;
    if ('fault' in read) {
      // A provider may make something of a scanned or damaged PDF, but none takes an encrypted one.
      const isSent = isPdf && read.fault !== 'encrypted' && this.#takeMediaRoom(file);
      const byName = withheld(file, read.detail);
      if (!isSent) return byName;
      return { file: { ...byName.file, ...asPdf }, details: [`was sent as it is, with no text: it ${read.detail}`] };
    }
    const asText = await this.#asText(file, read);
    if (!isPdf) return asText;
    // The text is stored too: it takes the PDF's place if the provider refuses that.
    if (this.#takeMediaRoom(file, read.pages)) return { file: { ...asText.file, ...asPdf }, details: [] };
    const textOnly = 'is too large to send as it is, so the model was shown its text without its images';
    return { ...asText, details: [textOnly, ...asText.details] };
  }

  /** Whether the file may be sent as it is. If so, it has taken its part of the room. */
  #takeMediaRoom(file: FileRef, pages = 0): boolean {
    const tokens = Math.max(mediaTokens(file), pages * TOKENS_PER_PAGE);
    if (tokens > this.#mediaRoom || file.size > MOST_MEDIA_BYTES || pages > MOST_MEDIA_PAGES) return false;
    this.#mediaRoom -= tokens;
    return true;
  }
}

/** Decides how the model is shown the files of a prompt. They are read in order, so the first get the room. */
export async function presentFiles(
  given: Presenting,
  sent: FileRef[],
): Promise<{ files: InputFile[]; warnings: string[] }> {
  const presenter = new Presenter(given, sent.length);
  const files: InputFile[] = [];
  const warnings: string[] = [];
  for (const one of sent) {
    const { file, details } = await presenter.present(one);
    files.push(file);
    warnings.push(...details.map((detail) => fileWarning(file, detail)));
  }
  return { files, warnings };
}
