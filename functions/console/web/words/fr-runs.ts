import type { Usage } from '../../../../shared/client/index.ts';
import type { enRuns } from './en-runs.ts';
import { formatFor } from './format.ts';

const { count, number } = formatFor('fr');

function usage({ inputTokens, cachedInputTokens, outputTokens }: Usage): string {
  return `${number(inputTokens)} lus (dont ${number(cachedInputTokens)} en cache), ${number(outputTokens)} produits`;
}

export const frRuns: typeof enRuns = {
  chat: {
    allLead: 'Toutes les conversations de cet espace, venues de la console ou de l’API.',
    create: 'Nouvelle conversation',
    none: 'Aucune conversation.',
    pick: 'Choisissez une conversation',
    pickText: 'Pour en commencer une, ouvrez un agent et choisissez Discussion.',
    empty: 'Rien pour l’instant',
    emptyText: 'Les messages et les délégations s’affichent ici dès leur arrivée.',
    welcome: (name) => `Discuter avec ${name}`,
    afresh: 'Dans une nouvelle conversation, chaque sous-agent repart de zéro.',
    alone: 'Il ne retient rien des autres conversations.',
    willRemember: 'Se souviendra de ses appels dans cette conversation',
    willForget: 'Repartira de zéro à chaque appel',
    team: 'Ce que retient chaque sous-agent',
    freshEachCall: 'repart de zéro',
    remembers: (turns) => (turns > 0 ? `${count(turns, 'tour', 'tours')} en mémoire` : 'rien en mémoire'),
    message: 'Message',
    messageTo: (name) => `Écrire à ${name}…`,
    send: 'Envoyer',
    sendTo: 'Envoyer à',
    directly: 'Directement à un sous-agent',
    addFiles: 'Joindre des fichiers',
    tooLarge: (most) => `Un fichier peut faire jusqu’à ${most}. Retirez ceux qui dépassent.`,
    keysHint: 'Entrée envoie. Maj+Entrée passe à la ligne.',
    offlineTeam: 'Pour déléguer, choisissez un sous-agent dans « Envoyer à ».',
    reset: (name) => `Session réinitialisée : ${name}`,
    rename: 'Renommer la conversation',
    title: 'Titre',
    threadId: (id) => `Identifiant du fil dans l’API : ${id}`,
    export: 'Exporter la conversation',
    delete: 'Supprimer la conversation',
    deleted: 'Conversation supprimée.',
    deleteText: 'Ses messages, les sessions de ses sous-agents et leurs livrables seront effacés. C’est définitif.',
  },
  status: {
    queued: 'En file',
    running: 'En cours',
    waiting: 'Attend ses sous-agents',
    completed: 'Terminé',
    incomplete: 'Écourté',
    failed: 'Échec',
    cancelled: 'Interrompu',
  },
  receipt: {
    continued: (turns) =>
      `Suite : se souvient ${turns === 1 ? 'du tour précédent' : `de ${number(turns)} tours précédents`}`,
    summarized: (turns) => `dont ${number(turns)} en résumé`,
    omitted: (turns) => count(turns, 'autre omis', 'autres omis'),
    fresh: {
      first_call: 'Nouveau départ : premier appel de cette conversation',
      switched_on: 'Nouveau départ : premier appel depuis l’activation',
      isolated: 'Nouveau départ : l’interrupteur est désactivé',
      reset: 'Nouveau départ : la session a été réinitialisée',
      other: 'Part de zéro',
    },
  },
  runs: {
    details: 'Détails',
    timeline: 'Historique',
    cancel: 'Interrompre',
    reasoning: 'Raisonnement',
    input: 'Entrée',
    result: 'Résultat',
    failed: 'L’exécution a échoué.',
    warnings: (warnings) => count(warnings, 'avertissement', 'avertissements'),
    discarded: 'Une réponse du modèle n’a pas été conservée.',
    withheld: 'Un contenu refusé par le fournisseur n’est plus envoyé au modèle.',
    cutShort: (limit) => `Écourté par une limite : ${limit}.`,
    tokens: (tokens) => count(tokens, 'jeton', 'jetons'),
    usage: (own) => `Les siens : ${usage(own)}`,
    treeUsage: (all) => `Avec ses sous-agents : ${usage(all)}`,
    compacted: {
      summarized: (turns) => count(turns, 'ancien tour résumé', 'anciens tours résumés'),
      omitted: (turns) => count(turns, 'ancien tour omis', 'anciens tours omis'),
      shortened: () => 'Anciennes étapes abrégées',
    },
  },
  panel: {
    label: 'Session du sous-agent',
    turn: (turn) => `Tour ${number(turn)}`,
    none: 'Pas encore commencée',
    noneText: 'L’historique commence au début du premier appel.',
    queued: (calls) => `${count(calls, 'appel', 'appels')} en file d’attente`,
    reset: 'Réinitialiser la session',
    resetTitle: (name) => `Réinitialiser ${name} ?`,
    resetText:
      'Le sous-agent oubliera cette conversation, une fois terminés les appels déjà envoyés. L’historique reste lisible.',
    wasReset: 'Réinitialisée : tout ce qui précède est oublié',
  },
  context: {
    title: 'Ce que le modèle a vu',
    lead: 'L’historique envoyé à la première étape, avec les instructions et les outils de l’agent.',
    formatted: 'Mis en forme',
    roles: { user: 'Demande', assistant: 'Agent', tool: 'Résultat d’outil' },
  },
  files: {
    version: 'Version',
    numbered: (version) => `Version ${version}`,
    compare: 'Comparer avec',
    nothing: 'Rien',
    download: 'Télécharger',
    none: 'Pas d’aperçu',
    noneText: 'Téléchargez ce fichier pour l’ouvrir.',
    same: 'Les deux versions sont identiques.',
    tooDifferent: 'Ces versions diffèrent trop pour être comparées ici. Téléchargez-les.',
  },
};
