import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { createValue, useValue } from '../app/value.ts';
import { useWords } from '../words/index.ts';
import { TONE_ICONS, type Tone } from './tones.tsx';

const SHOWN_MS = 6_000;

interface Toast {
  text: string;
  tone: Tone;
  link?: string;
}

const current = createValue<Toast[]>([]);

function close(one: Toast): void {
  current.set(current.get().filter((other) => other !== one));
}

export function clearToasts(): void {
  current.set([]);
}

/** A failure stays until it is closed; any other gives way to the next. `link` leads back to where it happened. */
export function toast(text: string, tone: Tone = 'success', link?: string): void {
  const shown = { text, tone, link: link === location.hash ? undefined : link };
  current.set([...current.get().filter((other) => other.tone === 'danger' && other.text !== text), shown]);
  if (tone !== 'danger') setTimeout(() => close(shown), SHOWN_MS);
}

export function Toasts(): ReactNode {
  const t = useWords();
  return (
    <div className="toasts" role="status">
      {useValue(current).map((shown) => (
        <div key={shown.text} className="toast" data-tone={shown.tone}>
          {TONE_ICONS[shown.tone]}
          <span className="grow">{shown.text}</span>
          {shown.link && (
            <a href={shown.link} onClick={() => close(shown)}>
              {shown.tone === 'danger' ? t.problems.goBack : t.common.open}
            </a>
          )}
          <button type="button" aria-label={t.common.close} onClick={() => close(shown)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
