import { Caller } from './caller.ts';

/** Longer than two functions' clocks can differ. An erasure tells by their times what came before it. */
const SKEW_MS = 11_000;
/** Longer than a function remembers a key. */
const CACHE_MS = 3_000;

async function signIn(backend: Caller, owner: string, more = {}): Promise<Caller> {
  const minted = await backend.request('createKey', {}, { scopes: ['run'], owner, agents: ['boss'], ...more });
  return new Caller(backend.world, backend.workspace, minted.key);
}

/** Undefined if the key is refused. */
async function newThread(owner: Caller): Promise<string | undefined> {
  const options = { key: owner.world.random.id(), mayRefuse: true };
  return (await owner.request('createThread', {}, {}, options)).id;
}

/** Ann is erased under a running child, while her browser makes one more thread. Bob looks for hers, and keeps his own. */
export async function erased(backend: Caller): Promise<void> {
  const { clock, seen } = backend.world;
  const [ann, bob] = [await signIn(backend, 'ann'), await signIn(backend, 'bob')];
  await signIn(backend, 'bob', { expiresInSeconds: 30 });
  await backend.request('putThread', { thread: 'given' }, { owner: 'ann' });
  await clock.sleep(SKEW_MS);

  const [hers, his] = [await newThread(ann), await newThread(bob)];
  const child = ann.task([], { slow: true });
  await ann.send(hers, ann.task([[{ tool: 'once', task: child }]]));
  await bob.send(his, bob.task());
  const { code } = await bob.request('listRuns', { thread: hers }, undefined, { mayRefuse: true });
  if (code !== 'thread_not_found') seen.violations.push(`owner crossed: bob was answered about ${hers}`);
  await ann.heard(child);

  seen.erasedOwners.add('ann');
  for (const thread of ['given', hers]) seen.doomed.add(`${backend.workspace}/${thread}`);
  await backend.request('deleteOwner', { owner: 'ann' });
  await newThread(ann);
  await clock.sleep(CACHE_MS);
  if (await newThread(ann)) seen.violations.push('erased key taken: ann made a thread with it');
  await bob.request('getThread', { thread: his });
}
