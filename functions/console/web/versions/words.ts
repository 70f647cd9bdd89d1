import { type Language, language } from '../app/preferences.ts';
import { useValue } from '../app/value.ts';
import { enVersions } from '../words/en-versions.ts';
import { frVersions } from '../words/fr-versions.ts';

const WORDS: Record<Language, typeof enVersions> = { en: enVersions, fr: frVersions };

export function useVersionWords(): typeof enVersions {
  return WORDS[useValue(language)];
}
