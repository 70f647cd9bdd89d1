import { posix } from 'node:path';
import { DOMParser, type Document, type Element } from '@xmldom/xmldom';
import { unzipSync, zipSync } from 'fflate';
import { decode, encodingOf } from '../../../../shared/runtime/encoding.ts';

const XML_PART = /\.(xml|rels)$|^mimetype$/i;

/** The XML parts of an Office file, which is a ZIP archive. */
export class Archive {
  readonly #parts: Record<string, Uint8Array>;

  private constructor(parts: Record<string, Uint8Array>) {
    this.#parts = parts;
  }

  /**
   * Undefined if the parts come to more than `mostBytes`. A part is unpacked into a buffer of its declared size, which
   * never grows, so an archive that lies about its sizes gains nothing.
   */
  static open(bytes: Uint8Array, mostBytes: number): Archive | undefined {
    let total = 0;
    const parts = unzipSync(bytes, {
      filter({ name, size, originalSize }) {
        if (!XML_PART.test(name)) return false;
        total += Math.max(size, originalSize);
        return total <= mostBytes;
      },
    });
    return total <= mostBytes ? new Archive(parts) : undefined;
  }

  names(pattern: RegExp): string[] {
    return Object.keys(this.#parts).filter((name) => pattern.test(name));
  }

  /** An archive of only these parts, uncompressed: a library that is handed it has nothing left to inflate. */
  repacked(): Buffer {
    const zip = zipSync(this.#parts, { level: 0 });
    return Buffer.from(zip.buffer, zip.byteOffset, zip.length);
  }

  xml(name: string): Document {
    const bytes = this.#parts[name];
    const text = bytes && decode(bytes, encodingOf(bytes));
    if (!text) throw new Error(`its part ${name} is missing or unreadable`);
    return new DOMParser({ onError: () => {} }).parseFromString(text, 'text/xml');
  }

  /** The other parts that a part refers to. */
  relationships(name: string): { id: string; type: string; part: string }[] {
    const folder = posix.dirname(name);
    const list = `${folder}/_rels/${posix.basename(name)}.rels`;
    if (!this.#parts[list]) return [];
    return elements(this.xml(list), 'Relationship').map((link) => ({
      id: link.getAttribute('Id') ?? '',
      type: posix.basename(link.getAttribute('Type') ?? ''),
      part: posix.resolve('/', folder, link.getAttribute('Target') ?? '').slice(1),
    }));
  }
}

/** All elements of that name under a node, whatever their namespace: Office has two sets of those. */
export function elements(node: Document | Element, name: string): Element[] {
  return [...node.getElementsByTagNameNS('*', name)];
}

/** The text of a node in Word's or PowerPoint's markup, with a line for each paragraph and each row of a table. */
export function markupText(node: Document | Element): string {
  const children = [...node.childNodes].filter((child): child is Element => child.nodeType === child.ELEMENT_NODE);
  switch (node.localName) {
    case 't':
      return node.textContent ?? '';
    case 'br':
      return '\n';
    // A second copy of its sibling, for older programs.
    case 'Fallback':
      return '';
    case 'tr':
      return tableRow(children.filter((child) => child.localName === 'tc').map(markupText));
    default: {
      const text = children.map(markupText).join('');
      return node.localName === 'p' && text ? `${text}\n` : text;
    }
  }
}

/** A row of a table as one line, in Markdown's form. */
export function tableRow(cells: string[]): string {
  return `| ${cells
    .map((cell) =>
      cell
        .trim()
        .replaceAll('|', '\\|')
        .replace(/[\r\n]+/g, '<br>'),
    )
    .join(' | ')} |\n`;
}
