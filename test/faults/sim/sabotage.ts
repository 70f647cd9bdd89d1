import type { Json } from '../../support/providers/types.ts';
import { unpack } from '../checks/lives.ts';
import type { Invocation } from './lambdas.ts';
import type { Call } from './network.ts';

export interface Sabotage {
  /** Changes a call on its way out of a handler. Undefined swallows it. */
  call?(call: Call, from: Invocation): Call | undefined;
  /** Changes what a handler is answered. Undefined leaves it. */
  answer?(output: Json, to: Invocation): Json;
  /** Changes the reason that the model gives for the end of a reply. */
  finish?(reason: string | undefined): string | undefined;
  /** The model takes every probe, so a worker learns nothing from one. */
  passesProbes?: true;
}

function changing(applies: (call: Call) => boolean, change: (input: Call['input']) => object): Sabotage {
  return { call: (call) => (applies(call) ? { ...call, input: { ...call.input, ...change(call.input) } } : call) };
}

function swallowing(applies: (call: Call, from: Invocation) => boolean): Sabotage {
  return { call: (call, from) => (applies(call, from) ? undefined : call) };
}

const unconditional = () => ({ ConditionExpression: undefined });
const puts = (prefix: string) => (call: Call) => call.operation === 'Put' && call.input.Item.sk.startsWith(prefix);

/** Changes the values that are stored under a prefix. */
function storing(prefix: string, change: (value: Json) => object | false): Sabotage {
  return changing(
    (call) => puts(prefix)(call) && !call.input.Item.blob,
    ({ Item }) => {
      const value = unpack(Item);
      const changed = change(value);
      return changed && { Item: { ...Item, json: JSON.stringify({ ...value, ...changed }) } };
    },
  );
}

/** For each thread, the run that brought secrets last. */
const newestSecrets = new Map<string, string>();

/** Replaces text in the values that one function reads from some partitions. */
function misreading(name: Invocation['name'], prefix: string, from: RegExp, to: string): Sabotage {
  const change = (item: Json) =>
    item?.pk.startsWith(prefix) && (item.json || item.br)
      ? { ...item, json: JSON.stringify(unpack(item)).replace(from, to) }
      : item;
  return { answer: ({ Item }, reader) => (reader.name === name && Item ? { Item: change(Item) } : undefined) };
}

const leased = new WeakSet<Invocation>();

/** Each takes one rule out of the protocol. The checks must notice, or they would prove nothing. */
export const SABOTAGES = {
  'unconditional-append': changing(puts('entry#'), unconditional),
  'unconditional-accept': changing(puts('run#'), unconditional),
  'unconditional-status': changing(
    ({ input }) => input.UpdateExpression && input.Key.sk.startsWith('run#'),
    unconditional,
  ),
  'stale-reads': changing(
    ({ input }) => input.ConsistentRead,
    () => ({ ConsistentRead: false }),
  ),
  'one-deduplication-id': changing(
    ({ operation }) => operation === 'SendMessage',
    ({ MessageBody }) => ({ MessageDeduplicationId: JSON.parse(MessageBody).run }),
  ),
  'a-group-for-each-run': changing(
    ({ operation }) => operation === 'SendMessage',
    ({ MessageBody }) => ({ MessageGroupId: JSON.parse(MessageBody).run }),
  ),
  'no-session-items': swallowing(puts('session#')),
  'no-janitor-wakes': swallowing(({ service }, { name }) => name === 'janitor' && service === 'sqs'),
  // A final run's due time is written where the janitor never looks, as if it left the index with its final status.
  'final-before-outbox': changing(
    ({ input }) => Object.values(input.ExpressionAttributeNames ?? {}).includes('toTell'),
    ({ ExpressionAttributeValues: values }) => ({
      ExpressionAttributeValues: Object.fromEntries(
        Object.entries(values).map(([name, value]) => [name, /^due:/.test(String(value)) ? 'nowhere' : value]),
      ),
    }),
  ),
  'no-spans': swallowing((call) => puts('delivery#')(call) && call.input.Item.receiver === 'collector'),
  'no-pending-events': swallowing((call) => puts('delivery#')(call) && call.input.Item.type === 'run.pending'),
  'no-lease-renewal': swallowing(
    ({ operation }, from) => operation === 'ChangeMessageVisibility' && (leased.has(from) || !leased.add(from)),
  ),
  'blind-to-ancestors': {
    answer: ({ Item }, { about }) =>
      Item?.stop && about.session && Item.session !== about.session
        ? { Item: { ...Item, stop: undefined } }
        : undefined,
  },
  'blaming-receives': {
    answer: ({ Item }, { receives }) =>
      Item?.status === 'running' && receives > 3 ? { Item: { ...Item, stop: 'failed' } } : undefined,
  },
  'blaming-neighbours': {
    answer: ({ Item }) =>
      Item?.crashes ? { Item: { ...Item, crashes: { ...Item.crashes, shared: 0, answerable: true } } } : undefined,
  },
  'blind-to-workspaces': {
    answer: ({ Items }, { name }) => (name === 'worker' && Items?.[0]?.pk === 'workspaces' ? { Items: [] } : undefined),
  },
  'unparked-deferral': swallowing((call, from) => from.defer && puts('entry#')(call)),
  'no-turns': changing(({ input }) => input.Item?.pk === 'turns', unconditional),
  'no-deletes': swallowing(({ operation }) => operation === 'DeleteMessage'),
  'mark-overlooked': misreading('worker', 'agents#', /"approval":true/g, '"approval":false'),
  'denial-misread': misreading('worker', 'thread#', /"approve":false/, '"approve":true'),
  'other-input-shown': misreading('api', 'log#', /"amount":/g, '"amount":1'),
  'unconditional-answer': changing(puts('answer#'), unconditional),
  'pause-kept-below': {
    answer: ({ Item }, { about }) =>
      Item?.pause && about.session && Item.session !== about.session
        ? { Item: { ...Item, pause: undefined } }
        : undefined,
  },
  'clock-runs-in-pause': storing('entry#', ({ type, at }) => type === 'paused' && { at: at + 86_400_000 }),
  'useless-probes': { passesProbes: true },
  'cut-taken-for-whole': { finish: (reason) => (reason === 'length' ? 'stop' : reason) },
  'no-warnings': storing('entry#', ({ type }) => type === 'ended' && { warnings: undefined }),
  'free-discards': storing('entry#', ({ type }) => type === 'discarded' && { usage: {} }),
  // A tally adds a run whether or not it has taken it before.
  'forgetful-tallies': {
    ...changing(({ input }) => input.UpdateExpression && input.Key.pk.startsWith('usage#'), unconditional),
    answer: ({ Item }) => (Item?.pk.startsWith('usage#') ? {} : undefined),
  },
  // The janitor takes a deleted thread's open runs for ended.
  'deleted-uncounted': {
    answer: (output, { name }) =>
      name === 'janitor' && output.Items?.some(({ status }) => status)
        ? { ...output, Items: output.Items.map((item) => ({ ...item, status: 'cancelled' })) }
        : undefined,
  },
  'kept-secrets': changing(
    ({ input }) => input.UpdateExpression,
    ({ ExpressionAttributeNames: names }) => ({
      ExpressionAttributeNames: JSON.parse(JSON.stringify(names).replace('"secrets"', '"nothing"')),
    }),
  ),
  'newest-secrets': changing(puts('run#'), ({ Item }) => {
    if (Item.secrets) newestSecrets.set(Item.pk, Item.sk.slice('run#'.length));
    return Item.secretsFrom && { Item: { ...Item, secretsFrom: newestSecrets.get(Item.pk) } };
  }),
  'no-owner-links': swallowing(puts('thread#')),
  // A thread that an erased owner's key still makes is taken for one of their next life.
  'links-dated-late': changing(puts('thread#'), ({ Item }) => ({
    Item: { ...Item, since: Number(Item.position.slice(0, 15)) / 100 },
  })),
  'keys-of-one-owner': misreading('api', 'keys#', /"owner":"bob"/, '"owner":"ann"'),
  'rewind-overlooked': {
    answer: ({ Item }, { name, about }) =>
      name === 'worker' && Item?.rewinds && about.session ? { Item: { ...Item, rewinds: undefined } } : undefined,
  },
  // A worker starts its run without first stopping a rewind that is not decided yet.
  'rewind-unsettled': swallowing((call, { name }) => name === 'worker' && puts('rewind#')(call)),
  'source-erased-early': swallowing(({ input }) => input.ExpressionAttributeValues?.[':from'] === 'fork#'),
  'no-draft-offset': storing('live', () => ({ offset: 0 })),
} satisfies Record<string, Sabotage>;
