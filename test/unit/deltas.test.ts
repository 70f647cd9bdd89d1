import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Deltas } from '../../functions/stream/deltas.ts';
import { LiveText } from '../../functions/worker/run/live-text.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));

const piece = fc.record({
  type: fc.constantFrom('text', 'reasoning'),
  length: fc.constantFrom(1, 7, 900, 40_000),
  isRead: fc.boolean(),
});

test('whichever drafts a watcher reads, it gets the text and the reasoning so far, each apart', async () => {
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 45, size: 'max' }), async (pieces) => {
    const stored = { draft: undefined, passages: [] };
    const log = {
      saveDraft: async (draft) => Object.assign(stored, { draft }),
      savePassage: async (index, passage) => stored.passages.splice(index, 1, passage),
      passages: () => stored.passages,
    };
    const live = new LiveText({ writer: { log }, services: { randomId: () => 'attempt' } }, { id: 'run' });
    const deltas = new Deltas(log);
    const [written, read] = [0, 1].map(() => ({ text: '', reasoning: '' }));
    live.begin(2);
    live.publish();

    for (const [index, { type, length, isRead }] of pieces.entries()) {
      const text = String.fromCharCode(65 + index).repeat(length);
      written[type] += text;
      live.add(text, type);
      await new Promise(setImmediate);
      if (!isRead) continue;
      for (const delta of await deltas.ofDraft(stored.draft)) {
        const kind = delta.type === 'delta' ? 'text' : 'reasoning';
        expect(delta.offset).toBe(read[kind].length);
        read[kind] += delta.text;
      }
      expect(read).toEqual(written);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
