import { type Language, language } from '../app/preferences.ts';
import { useValue } from '../app/value.ts';
import { en } from './en.ts';
import { fr } from './fr.ts';

export { explain } from './explain.ts';

/** English sets the shape, so a text that another language lacks is a type error. */
export type Words = typeof en;

const WORDS: Record<Language, Words> = { en, fr };

export function useWords(): Words {
  return WORDS[useValue(language)];
}
