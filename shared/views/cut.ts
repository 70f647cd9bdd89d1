import type { Run } from '../contract/runs.ts';
import { byteLength, head } from '../contract/text.ts';

/** The fields of a run that have no small limit. */
const CUTTABLE = ['prompt', 'output', 'pending', 'blockedBy', 'deliverables', 'treeDeliverables', 'warnings'] as const;
type Cuttable = (typeof CUTTABLE)[number];

function halved(run: Run, field: Cuttable): Run[Cuttable] {
  // The first call that waits is always named. Its input is shown whole or not at all, since it is what gets approved.
  if (field === 'pending' && run.pending.length === 1) return run.pending.map((call) => ({ ...call, input: null }));
  if (field === 'blockedBy') return run.blockedBy && { ...run.blockedBy, input: null };
  const value = run[field] ?? '';
  return typeof value === 'string' ? head(value, byteLength(value) / 2) : value.slice(0, value.length / 2);
}

function sizeOf(value: unknown): number {
  return byteLength(typeof value === 'string' ? value : JSON.stringify(value ?? null));
}

/** Halves the run's largest field until the run fits, and names in `truncated` each one that it has cut. */
export function cutToFit(whole: Run, fits: (run: Run) => boolean): Run {
  if (fits(whole)) return whole;
  // The object is the output over again, so it goes first.
  let run: Run = whole.object === undefined ? whole : { ...whole, object: undefined, truncated: ['object'] };
  while (!fits(run)) {
    const sizes = CUTTABLE.map((name) => sizeOf(run[name]));
    const field = CUTTABLE[sizes.indexOf(Math.max(...sizes))] as Cuttable;
    const value = halved(run, field);
    if (sizeOf(value) >= Math.max(...sizes)) break;
    run = { ...run, [field]: value, truncated: [...new Set([...(run.truncated ?? []), field])] };
  }
  return run;
}
