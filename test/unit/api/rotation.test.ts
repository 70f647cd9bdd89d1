import { expect, test } from 'vitest';
import { openHeaders, openSecrets, sealSecrets } from '../../../shared/runtime/sealing.ts';
import { mockAws } from '../store/aws.ts';
import { apiOf, ROOT } from './invoke.ts';

const deploy = mockAws();
const HEADERS = { Authorization: 'Bearer plum' };
const BODY = { endpoint: { url: 'https://a.example', headers: HEADERS } };

/** A deployment whose header key is "old", in Secrets Manager, with an agent that has headers. */
async function deployed() {
  const aws = await deploy({ ...ROOT, SUBTHREAD_ENCRYPTION_KEY_SECRET: 'arn:headers' });
  const setKeys = (text: string) => aws.secrets.values.set('arn:headers', text);
  setKeys('old');
  const api = apiOf(aws.services);
  await api('putAgent', { agent: 'a', body: BODY });
  return {
    aws,
    api,
    setKeys,
    reseal: async () => (await api('resealWorkspace', { workspace: 'default' })).body.items,
    opened: async (agent = 'a', services = aws.coldServices()) =>
      openHeaders(services, { workspace: 'default', agent }, (await aws.workspace.agents.get(agent)).endpoint),
  };
}

test('headers open at every step of a rotation, those that the first release stored with no key id too', async () => {
  const { aws, api, setKeys, reseal, opened } = await deployed();
  const stored = await aws.workspace.agents.get('a');
  const { keyId, ...withoutId } = stored.endpoint.headers;
  await aws.workspace.agents.replace('a', { ...stored, endpoint: { ...stored.endpoint, headers: withoutId } }, stored);
  await api('putAgent', { agent: 'b', body: BODY });
  await api('putAgent', { agent: 'plain' });
  const both = () => Promise.all([opened('a'), opened('b')]);

  setKeys('["new", "old"]');
  expect(await both()).toEqual([HEADERS, HEADERS]);
  expect((await reseal()).map(({ status }) => status)).toEqual(['resealed', 'resealed', 'current']);
  expect((await reseal()).map(({ status }) => status)).toEqual(['current', 'current', 'current']);
  expect((await aws.workspace.agents.get('b')).endpoint.headers.keyId).not.toBe(keyId);
  for (const keys of ['["new"]', 'new']) {
    setKeys(keys);
    expect(await both()).toEqual([HEADERS, HEADERS]);
  }
});

test('a function that has only the old key cached opens what another has sealed under the new', async () => {
  const { aws, setKeys, opened } = await deployed();
  setKeys('["new", "old"]');
  await apiOf(aws.coldServices())('putAgent', { agent: 'b', body: BODY });
  expect(await opened('b', aws.services)).toEqual(HEADERS);
});

test('headers whose key was dropped are reported and kept, and open again when it is put back', async () => {
  const { setKeys, reseal, opened } = await deployed();
  setKeys('new');
  expect([await reseal(), await opened()]).toEqual([[{ agent: 'a', status: 'unreadable' }], undefined]);
  setKeys('["new", "old"]');
  expect(await opened()).toEqual(HEADERS);
});

test("a run's secrets outlast a new key, and open for that run only", async () => {
  const { aws, setKeys } = await deployed();
  const thread = { workspace: 'default', id: 't', inner: 'one' };
  const sealed = await sealSecrets(aws.services, thread, 'r', { token: 'plum' });
  setKeys('["new", "old"]');
  const open = (other: object, run: string) => openSecrets(aws.coldServices(), { ...thread, ...other }, run, sealed);
  expect(await open({}, 'r')).toEqual({ token: 'plum' });
  const others = [open({}, 'other'), open({ inner: 'two' }, 'r'), open({ workspace: 'other' }, 'r')];
  expect(await Promise.all(others)).toEqual([undefined, undefined, undefined]);
});

test.each(['[new, old]', '[]', '["new", ""]'])('the list %s is refused, and never used as a key', async (keys) => {
  const { setKeys, opened } = await deployed();
  setKeys(keys);
  await expect(opened()).rejects.toThrow(/^The header key is no JSON list of keys/);
});
