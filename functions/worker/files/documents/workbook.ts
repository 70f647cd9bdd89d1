import { type CellObject, read, SSF, utils, type WorkSheet } from '@e965/xlsx';
import { tableRow } from './archive.ts';
import type { DocumentLimits, DocumentText } from './types.ts';

/** A spreadsheet keeps 15 digits. More would show the noise of binary fractions, as in 0.30000000000000004. */
function exact(value: number): string {
  return String(Number(value.toPrecision(15)));
}

/** In ISO 8601, since "1/2/24" is another day in another country. */
function dateText(serial: number, format: string, date1904: boolean): string {
  const codes = format.replace(/"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]/gi, '');
  if (/\[[hms]+\]/i.test(codes)) return SSF.format('[h]:mm:ss', serial);
  const hasTime = /[hs]/i.test(codes);
  const iso = hasTime && serial < 1 ? 'hh:mm:ss' : `yyyy-mm-dd${hasTime || serial % 1 !== 0 ? ' hh:mm:ss' : ''}`;
  return SSF.format(iso, serial, { date1904 });
}

/** A number as the sheet shows it, with its unit or percent sign, and also in full where the format rounds it. */
function numberText({ v, z = 'General', w }: CellObject, date1904: boolean): string {
  const [value, format] = [v as number, String(z)];
  if (SSF.is_date(format)) return dateText(value, format, date1904) || exact(value);
  const shown = w?.trim();
  if (!shown || /^general$/i.test(format)) return exact(value);
  const [scale, sign] = shown.includes('%') ? [100, '%'] : [1, ''];
  const isWhole = Number(shown.replace(/[^\d.]/g, '')) === Math.abs(Number(exact(value * scale)));
  // Some formats mark a negative number only by its colour or by brackets.
  return isWhole && (value >= 0 || shown.includes('-')) ? shown : `${shown} (${exact(value * scale)}${sign})`;
}

function isUncalculated({ f, v, t }: CellObject): boolean {
  return f !== undefined && (v === undefined || t === 'z');
}

function cellText(cell: CellObject, date1904: boolean): string {
  const comments = cell.c?.map(({ t }) => ` [Comment: ${t}]`).join('') ?? '';
  if (isUncalculated(cell)) return `=${cell.f}${comments}`;
  if (cell.t === 'z') return comments;
  if (cell.t === 'n') return numberText(cell, date1904) + comments;
  return String((cell.t === 's' ? cell.v : cell.w) ?? cell.v ?? '') + comments;
}

/** Yields a table whose rows and columns keep their numbers and letters, so that empty ones can be left out. */
function* sheetLines(sheet: WorkSheet, date1904: boolean): Generator<string> {
  const cells: CellObject[][] = sheet['!data'] ?? [];
  // Both levels are sparse arrays, whose holes `map` and `forEach` pass over.
  const rows = cells.map((row) => row?.map((cell) => (cell ? cellText(cell, date1904) : '')));
  const merges = sheet['!merges'] ?? [];
  for (const { s: first, e: last } of merges) {
    // A cell that is merged downwards labels every row beside it.
    const label = rows[first.r]?.[first.c] ?? '';
    for (const row of rows.slice(first.r + 1, last.r + 1)) if (row?.some(Boolean)) row[first.c] = label;
  }
  const used = new Set<number>();
  for (const row of rows) row?.forEach((text, column) => void (text && used.add(column)));
  if (used.size === 0) return;

  const columns = [...used].sort((a, b) => a - b);
  const marked = (label: string, hidden?: boolean): string => (hidden ? `${label} (hidden)` : label);
  if (merges.length > 0) yield `Merged cells: ${merges.map((range) => utils.encode_range(range)).join(', ')}\n`;
  yield tableRow(['Row', ...columns.map((at) => marked(utils.encode_col(at), sheet['!cols']?.[at]?.hidden))]);
  for (const [at, row] of rows.entries()) {
    if (!row?.some(Boolean)) continue;
    yield tableRow([
      marked(String(at + 1), sheet['!rows']?.[at]?.hidden),
      ...columns.map((column) => row[column] ?? ''),
    ]);
  }
}

export function readWorkbook(bytes: Buffer, limits: DocumentLimits): DocumentText {
  // Without `cellStyles` it does not say which rows and columns are hidden, and without `sheetStubs` it drops a
  // formula that has no stored result.
  const book = read(bytes, { dense: true, cellNF: true, cellStyles: true, sheetStubs: true, cellHTML: false });
  const date1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const notes = new Set<string>();
  let text = '';
  let isEmpty = true;
  for (const [index, name] of book.SheetNames.entries()) {
    const sheet = book.Sheets[name];
    if (!sheet) {
      notes.add(`is corrupt in its sheet ${JSON.stringify(name)}`);
      continue;
    }
    if (sheet['!data']?.some((row: CellObject[]) => row?.some((cell) => cell && isUncalculated(cell)))) {
      notes.add('has formulas that were saved without results, which are shown as formulas; recalculate and save it');
    }
    text += `${text && '\n'}[Sheet ${JSON.stringify(name)}${book.Workbook?.Sheets?.[index]?.Hidden ? ', hidden' : ''}]\n`;
    for (const line of sheetLines(sheet, date1904)) {
      // The caller cuts the text to its limit and says so. Making more would only cost memory.
      if (text.length > limits.textBytes) break;
      text += line;
      isEmpty = false;
    }
  }
  return { text: isEmpty && notes.size === 0 ? '' : text, notes: [...notes] };
}
