import { readFile, writeFile } from 'node:fs/promises';
import { availableParallelism, cpus, machine, totalmem, type } from 'node:os';
import { join } from 'node:path';
import peers from '../peers/package.json' with { type: 'json' };
import { type Figure, type Findings, markdownTable } from './figure.ts';

const DOCS = join(import.meta.dirname, '../../../docs');
const PAGES = ['reference/benchmarks.md', 'operations/cost.md'];
const BLOCK = /<!-- bench:([\w-]+) -->\n(.*?)<!-- \/bench -->/gs;

export const HEAD = ['Part', 'Figure', 'Target', 'Goal', 'Result', 'Verdict'];

export function rowOf(part: string, { name, target = '', goal = '', result, verdict }: Figure): string[] {
  return [part, name, target, goal, result, verdict ?? ''];
}

function setting(): string {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()} with ${Math.round(totalmem() / 2 ** 30)} GB`;
  const day = new Date().toISOString().slice(0, 10);
  return `${day}, ${hardware}, ${type()} ${machine()}, Node ${process.versions.node}`;
}

const rowsOf = (table: string): string[][] => table.split('\n').map((line) => line.slice(2, -2).split(' | '));

/** The table of where each part was last measured, with the measured parts moved to this machine's row. */
function mergeSettings(before: string, order: string[], measured: Map<string, Findings>): string {
  const old = rowsOf(before);
  const settingOf = (part: string): string | undefined =>
    measured.has(part) ? setting() : old.find(([, parts]) => parts?.split(', ').includes(part))?.[0];
  const rows = [...Map.groupBy(order, settingOf)].flatMap(([where, parts]) =>
    where ? [[where, parts.join(', ')]] : [],
  );
  return markdownTable(['Measured on', 'Parts'], rows);
}

/** The table with the rows of the measured parts replaced. Those of other parts stay. */
function mergeFigures(before: string, order: string[], measured: Map<string, Findings>): string {
  const old = rowsOf(before);
  const rows = order.flatMap(
    (part) => measured.get(part)?.figures.map((figure) => rowOf(part, figure)) ?? old.filter(([of]) => of === part),
  );
  return markdownTable(
    HEAD,
    rows.map((cells) => cells.map((cell) => (cell === 'missed' ? '**missed**' : cell))),
  );
}

/** Rewrites what stands between `<!-- bench:NAME -->` and `<!-- /bench -->`, and nothing else of a page. */
export async function writeDocs(order: string[], measured: Map<string, Findings>): Promise<void> {
  const findings = [...measured.values()];
  const versions = Object.entries(peers.dependencies).map(([name, version]) => `\`${name}\` ${version}`);
  const blocks: Record<string, string> = Object.assign(
    { versions: `${versions.join(', ')}.` },
    ...findings.map((found) => found.blocks),
  );
  for (const page of PAGES.map((name) => join(DOCS, name))) {
    const rewritten = (await readFile(page, 'utf8')).replace(BLOCK, (whole, name, before) => {
      const merge = { figures: mergeFigures, machine: mergeSettings }[name];
      const fresh = merge ? merge(before, order, measured) : blocks[name];
      return fresh === undefined ? whole : `<!-- bench:${name} -->\n\n${fresh}\n\n<!-- /bench -->`;
    });
    await writeFile(page, rewritten);
  }
  for (const [path, contents] of findings.flatMap(({ files = {} }) => Object.entries(files))) {
    await writeFile(join(DOCS, path), contents);
  }
}
