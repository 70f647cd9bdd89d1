import type { Run, RunEvent, TimelineEntry } from '../../../../shared/client/index.ts';

/** What one run has done so far. */
export interface Progress {
  entries: TimelineEntry[];
  /** What the model is writing, which is in no step yet. */
  text: string;
  reasoning: string;
  ended?: Run;
}

export const NOTHING_YET: Progress = { entries: [], text: '', reasoning: '' };

export function advance(progress: Progress, event: RunEvent): Progress {
  const { entries, text, reasoning } = progress;
  switch (event.type) {
    case 'pending':
      return progress;
    case 'ended':
      return { ...NOTHING_YET, entries, ended: event.run };
    case 'delta':
      return { ...progress, text: text.slice(0, event.offset) + event.text };
    case 'reasoning_delta':
      return { ...progress, reasoning: reasoning.slice(0, event.offset) + event.text };
    default: {
      // A stream that is opened again starts from the first entry.
      if (event.seq <= (entries.at(-1)?.seq ?? -1)) return progress;
      const endsCall = event.type === 'step' || event.type === 'discarded';
      return { ...(endsCall ? NOTHING_YET : progress), entries: [...entries, event] };
    }
  }
}
