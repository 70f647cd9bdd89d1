/** The API gives a warning no code, so its kind is told by how it begins. `$1` is the name that it quotes. */
const KINDS: [RegExp, string][] = [
  [/^The (?:file|image) "(.+?)" (?:was|is) not shown/, '« $1 » n’a pas été montré au modèle.'],
  [/^The file "(.+?)" was cut/, 'Le modèle n’a reçu que le début de « $1 », et peut lire la suite.'],
  [/^The file "(.+?)" /, '« $1 » n’a pas pu être lu ou transmis tel quel.'],
  [
    /^The model was shown only the start of a result of "(.+?)"/,
    'Le modèle n’a reçu que le début d’un résultat de « $1 », et peut lire la suite.',
  ],
  [/^The provider refused the request/, 'Le fournisseur a refusé des images ou des PDF, et n’a reçu que leur nom.'],
  [/^[^"]* withheld from the model/, 'Une partie de l’historique n’est plus envoyée au modèle.'],
  [/^This run went without/, 'Les tours les plus anciens n’ont pas été envoyés au modèle.'],
  [/^This run's older steps/, 'Les anciennes étapes ont été abrégées pour tenir dans le contexte.'],
  [/^The server counted/, 'Le serveur du modèle a peut-être tronqué la requête.'],
  [/^The model "(.+?)" was passed over/, 'Le modèle « $1 » a été écarté au profit d’un autre.'],
  [
    /^(?:The model refused|\w+ was (?:not sent|left out|raised))/,
    'Le modèle a refusé un réglage, qui a été modifié ou omis.',
  ],
  [/^(?:Tools that were|The tools? .*?) not offered/, 'Certains outils n’ont pas été proposés au modèle.'],
  [/^The input of "(.+?)" was not checked/, 'L’entrée de « $1 » n’a pas pu être vérifiée.'],
  [/^A call to "(.+?)" expired/, 'Un appel à « $1 » a expiré sans réponse.'],
  [/^(?:Not saved, as|Files from )/, 'Certains fichiers produits n’ont pas été conservés.'],
  [/^\[Your answer does not fit/, 'La réponse ne respectait pas le schéma de sortie : le modèle a dû la corriger.'],
];

const OTHER = 'Un élément a été abrégé, écarté ou n’a pas pu être lu.';

export function frWarning(warning: string): string {
  for (const [opening, french] of KINDS) {
    const found = opening.exec(warning);
    if (found) return found[0].replace(opening, french);
  }
  return OTHER;
}
