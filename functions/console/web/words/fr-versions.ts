import type { enVersions } from './en-versions.ts';

export const frVersions: typeof enVersions = {
  lead: 'Chaque modification de cet agent crée une version. Les 100 dernières sont conservées. Les sous-agents n’en font pas partie.',
  numbered: (version) => `Version ${version}`,
  current: 'Actuelle',
  restoredFrom: (version) => `Restaurée depuis la version ${version}`,
  by: (key) => `par ${key}`,
  ownKey: 'votre clé',
  rootKey: 'la clé racine',
  first: 'Première version',
  oldest: 'Aucune version antérieure n’est conservée : celle-ci est affichée en entier.',
  headersChanged: 'Des en-têtes secrets ont été modifiés. Leurs valeurs ne sont jamais affichées.',
  same: 'Cette version est identique à la version actuelle.',
  restore: 'Restaurer',
  restoreNamed: (version) => `Restaurer la version ${version}`,
  restoreLead:
    'Ces modifications forment une nouvelle version, et s’appliquent dès la prochaine étape de chaque conversation.',
  restored: (version) => `La version ${version} est restaurée.`,
  missing: (headers) =>
    `Cette version avait des en-têtes secrets qui ne sont plus enregistrés : ${headers}. Saisissez-les de nouveau après la restauration.`,
  erased: (headers) => `Ces en-têtes secrets seront effacés : ${headers}.`,
  fields: {
    name: 'Nom',
    instructions: 'Instructions',
    model: 'Modèle',
    fallbackModels: 'Modèles de secours',
    temperature: 'Température',
    reasoningEffort: 'Effort de raisonnement',
    outputSchema: 'Schéma de sortie',
    tools: 'Outils',
    limits: 'Limites',
    contextTokens: 'Mémoire',
    endpoint: 'Service HTTP',
    headers: 'En-têtes secrets',
  },
};
