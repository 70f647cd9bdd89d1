// First of all: some parts run the stack in this process, where Bedrock's client would look for real credentials.
import '../support/setup.ts';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { HEAD, rowOf, writeDocs } from './report/docs.ts';
import type { Findings, Part } from './report/figure.ts';

const PARTS = {
  start: 'time to ready, idle memory, and recovery from kill -9',
  session: 'a session of 200 turns beside the peers, and the chart',
  cost: 'the bill for a million delegations and for an idle month',
  fairness: "how soon a run starts behind another workspace's backlog",
  contention: '20 processes delegate to one session at once, beside the peers',
  load: '100 and 1,000 sessions at once, beside the peers',
  endurance: 'a session of 10,000 turns',
  cache: "how much input a provider's prompt cache serves",
  trees: '200 three-level trees at once, and cancelling one',
  bounds: 'cancelling 100 hung children, and units as children and deliverables grow',
  streams: 'the first delta, and 200 open streams',
  memory: 'the memory of the api and stream bundles',
  replies: 'the memory of a step whose 60 calls each answer 8 MiB',
  pauses: 'what 1,000 paused trees cost in a simulated day, and how soon an approval takes effect',
  rewind: "a rewind's units as a thread grows, and the time to fork 200 turns",
  webhooks: "a webhook's delay after its run's end, beside a receiver that hangs",
  owners: "what listing one owner's threads costs as a workspace grows, and what minting a key costs",
  activity: "the write units of an owner's run, and what listing runs and usage costs as they grow",
  files: "a worker's memory with large files, and a run with none against the first release",
  bundles: "the client's size, the api's import time, and what a worker loads",
  console: 'the size of the first view, and a long timeline',
};
const NAMES = Object.keys(PARTS);

const USAGE = `Usage: npm run bench -- [PART...] [--write | --quick]

${Object.entries(PARTS)
  .map(([name, what]) => `  ${name.padEnd(12)}${what}`)
  .join('\n')}

  --write     Put the results in docs/reference/benchmarks.md and docs/operations/cost.md
  --quick     Use small sizes, to try the benchmark itself`;

function refuse(why: string): never {
  console.error(`${why}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const flag = { type: 'boolean', default: false } as const;
  try {
    return parseArgs({ options: { write: flag, quick: flag, help: flag }, allowPositionals: true });
  } catch (error) {
    return refuse((error as Error).message);
  }
}

function installPeers(): void {
  const cwd = join(import.meta.dirname, 'peers');
  if (existsSync(join(cwd, 'node_modules'))) return;
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd, stdio: ['ignore', 2, 2] });
}

function printTable(rows: string[][]): void {
  const widths = HEAD.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  for (const row of rows) console.log(line(row).trimEnd());
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(USAGE);
  process.exit();
}
const unknown = positionals.find((name) => !NAMES.includes(name));
if (unknown) refuse(`No part is called "${unknown}".`);
if (values.write && values.quick) refuse('--quick does not measure the named figures, so they cannot be written.');

const measured = new Map<string, Findings>();
for (const name of NAMES.filter((name) => positionals.length === 0 || positionals.includes(name))) {
  const began = performance.now();
  console.error(`Measuring ${name} ...`);
  // One part's failure must not cost the minutes spent on the others.
  try {
    const part: Part = await import(`./parts/${name}.ts`);
    if (part.needsPeers) installPeers();
    const findings = await part.measure(values);
    measured.set(name, findings);
    for (const block of Object.values(findings.blocks ?? {})) console.error(`\n${block}\n`);
    if (values.write) await writeDocs(NAMES, measured);
  } catch (error) {
    console.error(`The part ${name} failed:`, error);
    process.exitCode = 1;
  }
  console.error(`... ${Math.round((performance.now() - began) / 1000)} s`);
}

if (values.quick) console.log('With --quick, sizes are smaller than the names of these figures say.');
printTable([HEAD, ...[...measured].flatMap(([name, { figures }]) => figures.map((figure) => rowOf(name, figure)))]);
process.exit();
