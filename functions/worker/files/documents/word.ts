import mammoth from 'mammoth';
import { type Archive, markupText, tableRow } from './archive.ts';
import type { DocumentText } from './types.ts';

/** The fields of mammoth's document model that are read here. The library declares no types for it. */
interface WordNode {
  type: string;
  children?: WordNode[];
  value?: string;
  styleName?: string | null;
  numbering?: { level: string } | null;
  href?: string;
  altText?: string;
  checked?: boolean;
  colSpan?: number;
  rowSpan?: number;
  commentId?: string;
}

interface WordDocument extends WordNode {
  notes: { resolve(reference: WordNode): { body: WordNode[] } | null };
  comments: { commentId: string; authorName: string | null; body: WordNode[] }[];
}

/** Word's own limit. */
const MOST_COLUMNS = 63;

/** The model leaves out the places that a merged cell covers. They are put back, so that columns stay aligned. */
function tableText(rows: WordNode[], textOf: (node: WordNode) => string): string {
  const grid: string[][] = rows.map(() => []);
  for (const [index, { children: cells = [] }] of rows.entries()) {
    let column = 0;
    for (const cell of cells) {
      while (grid[index]?.[column] !== undefined) column++;
      const covered = [textOf(cell), ...Array<string>(Math.min(cell.colSpan || 1, MOST_COLUMNS) - 1).fill('')];
      for (const row of grid.slice(index, index + (cell.rowSpan ?? 1))) {
        for (const [offset, text] of covered.entries()) row[column + offset] = text;
      }
    }
  }
  return grid.map((row) => tableRow(Array.from(row, (text) => text ?? ''))).join('');
}

function bodyText(document: WordDocument): string {
  const all = (nodes: WordNode[] = []): string => nodes.map(one).join('');
  function one(node: WordNode): string {
    switch (node.type) {
      case 'text':
        return node.value ?? '';
      case 'tab':
        return '\t';
      case 'break':
        return '\n';
      case 'checkbox':
        return node.checked ? '[x]' : '[ ]';
      case 'image':
        return node.altText ? `[Image: ${node.altText}]` : '';
      case 'hyperlink':
        return all(node.children) + (node.href ? ` (${node.href})` : '');
      case 'noteReference':
        return ` [Note: ${all(document.notes.resolve(node)?.body).trim()}]`;
      case 'commentReference': {
        const comment = document.comments.find(({ commentId }) => commentId === node.commentId);
        return ` [Comment: ${all(comment?.body).trim()}]`;
      }
      case 'table':
        return tableText(node.children ?? [], one);
      case 'paragraph': {
        const heading = /^heading (\d)$/i.exec(node.styleName ?? '')?.[1];
        const item = node.numbering ? `${'  '.repeat(Number(node.numbering.level) || 0)}- ` : '';
        const text = all(node.children);
        return text && `${heading ? `${'#'.repeat(Number(heading))} ` : item}${text}\n`;
      }
      default:
        return all(node.children);
    }
  }
  return one(document);
}

export async function readWord(archive: Archive): Promise<DocumentText> {
  let body = '';
  // The library's own outputs are HTML, which costs many tokens, and raw text, which loses tables and notes.
  const transformDocument = (document: WordDocument): WordDocument => {
    body = bodyText(document);
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: archive.repacked() }, { transformDocument });

  const margin = (label: string): string[] => {
    const texts = archive
      .names(new RegExp(`^word/${label}\\d*\\.xml$`, 'i'))
      .map((name) => markupText(archive.xml(name)));
    return [...new Set(texts)].filter(Boolean).map((text) => `[${label}: ${text.trim()}]\n`);
  };
  return { text: [...margin('Header'), body, ...margin('Footer')].join(''), notes: [] };
}
