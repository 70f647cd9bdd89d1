import type { ReactNode } from 'react';
import { language } from '../app/preferences.ts';
import { useValue } from '../app/value.ts';
import { frWarning } from '../words/fr-warnings.ts';
import { useWords } from '../words/index.ts';

function paragraphs(texts: string[]): ReactNode {
  return [...new Set(texts)].map((text) => <p key={text}>{text}</p>);
}

/** The service words its warnings in English. In French each says what happened, above a fold with the original. */
export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  const t = useWords();
  if (useValue(language) === 'en') return paragraphs(warnings);
  return (
    <>
      {paragraphs(warnings.map(frWarning))}
      <details className="technical">
        <summary>{t.runs.inEnglish}</summary>
        <div lang="en">{paragraphs(warnings)}</div>
      </details>
    </>
  );
}
