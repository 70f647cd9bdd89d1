/** A provider may refuse something that is in the history. Left there, it would fail every later request. */
import type { Step, Withheld } from './entries.ts';
import { openRun, type SessionState, type Turn, type TurnStep } from './state.ts';

const NOTE = "[This result is withheld: the model's provider refused a request that held it.]";

function withoutResults(step: TurnStep): TurnStep {
  const results = step.results.map(({ seq, call }) => ({ seq, call, text: NOTE, length: NOTE.length, isError: true }));
  return { ...step, results };
}

/** The turn with only what the user and the model wrote. Its files keep their names. */
export function withoutOutsideContent(turn: Turn): Turn {
  const files = turn.files.map(({ name, mediaType, size, blob }) => ({ name, mediaType, size, blob }));
  return { ...turn, files, steps: turn.steps.map(withoutResults), withheld: true };
}

export function withhold(before: SessionState, { what, turn: index = 0 }: Withheld): SessionState {
  // A summary that was half written may hold what is now withheld.
  const state = { ...before, summaryDraft: undefined };
  const { turns, forgotten, summarized } = state;
  switch (what) {
    case 'lastResults': {
      const open = openRun(state);
      const steps = open.turn.steps.map((step, at, all) => (at === all.length - 1 ? withoutResults(step) : step));
      return { ...state, open: { ...open, turn: { ...open.turn, steps, withheld: true } } };
    }
    case 'results':
      return { ...state, turns: turns.map((turn, at) => (at === index ? withoutOutsideContent(turn) : turn)) };
    case 'turn':
      return { ...state, turns: turns.toSpliced(index, 1), forgotten: forgotten + 1, withheld: true };
    case 'summary':
      return { ...state, summary: undefined, summarized: 0, forgotten: forgotten + summarized, withheld: true };
  }
}

/** The state in which these images and PDFs are sent by name only. */
export function withoutMedia(state: SessionState, refused: Step['mediaRefused']): SessionState {
  if (!refused) return state;
  const strip = (turn: Turn): Turn => ({
    ...turn,
    files: turn.files.map(({ media: _, ...file }) => file),
    steps: turn.steps.map((step) => ({ ...step, results: step.results.map(({ images: _, ...result }) => result) })),
  });
  const open = openRun(state);
  const turn = refused === 'earlier' ? open.turn : strip(open.turn);
  return { ...state, summaryDraft: undefined, turns: state.turns.map(strip), open: { ...open, turn } };
}
