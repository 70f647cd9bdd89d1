import { getDocumentProxy } from 'unpdf';
import { type DocumentLimits, ENCRYPTED, type Extraction } from './types.ts';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

/** Reading stops after this share of the time limit, so that the pages so far are not lost with the process. */
const TIME_SHARE = 0.7;
const MOST_PAGES_NAMED = 10;

async function pageText(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
  // What people type into a form is no part of the page's own text.
  const filled = (await page.getAnnotations()).filter(({ fieldValue }) => fieldValue?.length > 0);
  page.cleanup();
  return [text, ...filled.map(({ fieldName, fieldValue }) => `[Field ${fieldName}: ${fieldValue}]`)].join('\n').trim();
}

function named(pages: number[]): string {
  const more = pages.length > MOST_PAGES_NAMED ? ` and ${pages.length - MOST_PAGES_NAMED} more` : '';
  return `page${pages.length > 1 ? 's' : ''} ${pages.slice(0, MOST_PAGES_NAMED).join(', ')}${more}`;
}

export async function readPdf(bytes: Uint8Array, limits: DocumentLimits): Promise<Extraction> {
  // PDF.js uses built-ins that Node 20 lacks. The process does nothing else, so they may be added to its globals.
  // @ts-expect-error The package has no types, and no export is used.
  if (!('Iterator' in globalThis)) await import('core-js/stable/index.js');
  const pdf = await getDocumentProxy(bytes).catch((error: Error) => {
    if (error.name !== 'PasswordException') throw error;
  });
  if (!pdf) return ENCRYPTED;

  const pages = pdf.numPages;
  const texts: string[] = [];
  const blank: number[] = [];
  const broken: number[] = [];
  const notes: string[] = [];
  for (let number = 1; number <= pages; number++) {
    const late = number > 1 && process.uptime() > limits.seconds * TIME_SHARE;
    if (number > limits.pages || late) {
      notes.push(`has ${pages} pages, and only the first ${number - 1} were read${late ? ' in the time allowed' : ''}`);
      break;
    }
    const text = await pageText(pdf, number).catch(() => undefined);
    if (text) texts.push(`[Page ${number}]\n${text}`);
    else (text === undefined ? broken : blank).push(number);
  }
  if (texts.length === 0 && broken.length > 0) throw new Error('no page can be read');
  if (texts.length === 0)
    return { fault: 'no_text', detail: 'holds no text, so it may be scanned; run it through OCR' };
  if (blank.length > 0) notes.push(`has no text on ${named(blank)}, which may be scanned`);
  if (broken.length > 0) notes.push(`is corrupt on ${named(broken)}`);
  return { text: texts.join('\n\n'), notes, pages };
}
