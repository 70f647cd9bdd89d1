import type { en } from './en.ts';
import { formatFor } from './format.ts';
import { frAccess } from './fr-access.ts';
import { frActivity } from './fr-activity.ts';
import { frAgents } from './fr-agents.ts';
import { frProblems } from './fr-problems.ts';
import { frRuns } from './fr-runs.ts';

const format = formatFor('fr');
const { count } = format;

export const fr: typeof en = {
  format,
  ...frAccess,
  ...frActivity,
  ...frAgents,
  ...frRuns,
  ...frProblems,
  common: {
    cancel: 'Annuler',
    close: 'Fermer',
    save: 'Enregistrer',
    remove: 'Retirer',
    copy: 'Copier',
    copied: 'Copié',
    hide: 'Masquer',
    open: 'Ouvrir',
    done: 'C’est fait.',
    loading: 'Chargement…',
    retry: 'Réessayer',
    failed: 'Chargement impossible',
    earlier: 'Afficher les précédents',
    showMore: (left) => `Afficher la suite (encore ${count(left, 'caractère', 'caractères')})`,
    editNamed: (name) => `Modifier ${name}`,
    removeNamed: (name) => `Retirer ${name}`,
    derivedId: (id) => `Identifiant : ${id}`,
  },
  shell: {
    menu: 'Menu',
    skip: 'Aller au contenu',
    agents: 'Agents',
    threads: 'Conversations',
    activity: 'Activité',
    keys: 'Clés d’API',
    webhooks: 'Webhooks',
    workspace: 'Espace de travail',
    language: 'Langue',
    theme: 'Thème',
    system: 'Comme l’appareil',
    light: 'Clair',
    dark: 'Sombre',
  },
  tabs: {
    instruction: 'Instructions',
    'sub-agents': 'Sous-agents',
    tools: 'Outils',
    limits: 'Limites',
    versions: 'Historique',
    chat: 'Discussion',
  },
};
