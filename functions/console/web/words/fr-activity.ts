import type { enActivity } from './en-activity.ts';
import { formatFor } from './format.ts';

const { count, number } = formatFor('fr');
const compact = new Intl.NumberFormat('fr', { notation: 'compact' });
const day = new Intl.DateTimeFormat('fr', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export const frActivity: typeof enActivity = {
  activity: {
    lead: 'Toutes les exécutions de cet espace de travail, et leur consommation.',
    runs: 'Exécutions',
    usage: 'Consommation',
    status: 'État',
    anyStatus: 'Tous les états',
    anyAgent: 'Tous les agents',
    anyOwner: 'Tous',
    clear: 'Effacer les filtres',
    attention: { pending: 'En attente de quelqu’un', failed: 'Échecs des dernières 24 heures' },
    seeAll: { pending: 'Toutes les attentes', failed: 'Tous les échecs' },
    newest: 'Dernières exécutions',
    noRuns: ['Aucune exécution', 'Envoyez un message à un agent, et son exécution apparaîtra ici.'],
    noMatch: ['Aucune exécution ne correspond', 'Modifiez ou effacez les filtres.'],
    noneYet: 'Aucune des dernières exécutions ne correspond. De plus anciennes le peuvent.',
    reset: 'Mémoire réinitialisée',
    calledBy: (agent, parent) => `${agent}, pour ${parent}`,
    ownedBy: (owner) => `propriétaire ${owner}`,
    waitsFor: (names) => `Réponse attendue : ${names.join(', ')}`,
    period: 'Période',
    lastDays: (days) => `${days} derniers jours`,
    groupBy: 'Regrouper par',
    groups: { day: 'Jour', agent: 'Agent', model: 'Modèle', owner: 'Propriétaire' },
    tokensBy: {
      day: 'Jetons par jour',
      agent: 'Jetons par agent',
      model: 'Jetons par modèle',
      owner: 'Jetons par propriétaire',
    },
    counts: { runs: 'Exécutions', inputTokens: 'Entrée', cachedInputTokens: 'En cache', outputTokens: 'Sortie' },
    totals: {
      runs: 'Exécutions',
      inputTokens: 'Jetons en entrée',
      cachedInputTokens: 'Dont en cache',
      outputTokens: 'Jetons en sortie',
    },
    noOwner: 'Sans propriétaire',
    noModel: 'Aucun modèle appelé',
    noUsage: ['Aucune consommation sur cette période', 'Une exécution est comptée dans les deux minutes après sa fin.'],
    lag: 'Jours en UTC. Jusqu’à deux minutes de retard.',
    cut: (most) =>
      `Seuls les ${number(most)} premiers par ordre alphabétique sont affichés. Utilisez un filtre, ou la commande « subthread usage ».`,
    allRows: (rows) => `Afficher les ${number(rows)} lignes`,
    short: (value) => compact.format(value),
    day: (date) => day.format(new Date(date)),
    point: (name, used) =>
      `${name} : ${count(used.runs, 'exécution', 'exécutions')}, ${number(used.inputTokens)} jetons en entrée, ${number(used.outputTokens)} en sortie`,
  },
};
