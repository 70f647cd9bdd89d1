import { expect, test } from 'vitest';
import { frWarning } from '../../../functions/console/web/words/fr-warnings.ts';
import { fileWarning } from '../../../functions/worker/files/content.ts';
import { correctionFor } from '../../../functions/worker/step/structured-output.ts';
import {
  compactionWarnings,
  resultWarnings,
  sessionWarnings,
  stepWarnings,
  withheldWarning,
} from '../../../shared/session/warnings.ts';

test.each([
  [fileWarning({ name: 'a $& b.bin' }, 'was not shown to the model: it is not text'), '« a $& b.bin » n’a pas été'],
  [fileWarning({ name: 'a.txt' }, 'was cut: the model was shown the first 9 bytes'), 'le début de « a.txt »'],
  [fileWarning({ name: 'a.pdf' }, 'is corrupt on page 2'), '« a.pdf » n’a pas pu être lu'],
  [resultWarnings({ name: 'search', shown: 9 })[0], 'résultat de « search »'],
  [stepWarnings({ mediaRefused: 'earlier' })[0], 'des images ou des PDF'],
  [withheldWarning({ what: 'lastResults', cause: 'It said "no".' }), 'historique'],
  [sessionWarnings({ withheld: true })[0], 'historique'],
  [compactionWarnings({ method: 'omitted', cause: '' })[0], 'tours les plus anciens'],
  [compactionWarnings({ method: 'shortened' })[0], 'anciennes étapes'],
  [correctionFor('It lacks "total".'), 'schéma de sortie'],
  ['A later release says something new.', 'Un élément a été'],
])('the console has French for: %s', (warning, french) => expect(frWarning(warning)).toContain(french));
