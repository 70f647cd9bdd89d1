import { expect, it } from 'vitest';
import { createPost } from '../../../functions/worker/tools/remote/post.ts';
import { whyForbidden } from '../../../shared/runtime/address.ts';
import { startToolServer } from '../../support/tool-server.ts';

// The rule is a pure function: nothing in this file connects to any of these addresses.
const ON_AWS = { toolHosts: [], toolLoopback: { allowed: false, exceptPorts: [] } };
const LOCALLY = { toolHosts: [], toolLoopback: { allowed: true, exceptPorts: [8000] } };
const why = (rules, url: string, address: string) => whyForbidden(rules, new URL(url), address);

it.each([
  ...['127.0.0.1', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.169.254', '100.64.0.1', '224.0.0.1'],
  ...['::', '::1', 'fe80::1', 'fd00:ec2::254', '::ffff:10.0.0.1', '::10.0.0.1', '64:ff9b::a00:1', '2002:a00:1::'],
])('refuses %s, whatever name leads to it', (address) => {
  expect(why(ON_AWS, 'https://tool.example', address)).toContain('not public');
});

it('takes a public address over HTTPS only', () => {
  for (const address of ['93.184.215.14', '2606:2800:21f::1']) {
    expect(why(ON_AWS, 'https://tool.example', address)).toBeUndefined();
    expect(why(LOCALLY, 'http://tool.example', address)).toContain('use HTTPS');
  }
});

it("takes the operator's hosts, on the port that is named with them", () => {
  const rules = { ...ON_AWS, toolHosts: ['Inner.example', 'other.example:8080'] };
  expect(why(rules, 'http://inner.example:81', '10.0.0.1')).toBeUndefined();
  expect(why(rules, 'http://other.example:8080', '10.0.0.1')).toBeUndefined();
  expect(why(rules, 'http://other.example', '10.0.0.1')).toBeDefined();
  expect(why(rules, 'http://sub.inner.example', '10.0.0.1')).toBeDefined();
});

it("takes loopback where that is allowed, but never the storage's ports", () => {
  expect(why(LOCALLY, 'http://localhost:3000', '::1')).toBeUndefined();
  expect(why(LOCALLY, 'http://tool.example', '10.0.0.1')).toContain('not public');
  for (const address of ['127.0.0.2', '::ffff:127.0.0.1', '0.0.0.0']) {
    expect(why({ ...LOCALLY, toolHosts: ['localhost'] }, 'http://localhost:8000', address)).toContain('own storage');
  }
});

it('is applied before connecting, to a name and to an address in any spelling', async ({ onTestFinished }) => {
  const server = await startToolServer();
  onTestFinished(server.close);
  const { url, calls } = server.serve(() => 'reached');
  const outgoing = { headers: {}, body: '{}', signal: new AbortController().signal };
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '[::ffff:7f00:1]']) {
    await expect(createPost(ON_AWS)(url.replace('127.0.0.1', host), outgoing)).rejects.toThrow('may not be called');
  }
  expect(calls).toEqual([]);
  expect(String((await createPost(LOCALLY)(url, outgoing)).bytes)).toBe('reached');
});
