import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { DynamoDBDocumentClient, paginateScan } from '@aws-sdk/lib-dynamodb';
import { afterAll, expect } from 'vitest';
import type { StackOptions } from '../../../infra/local/stack.ts';
import { REMEMBERED } from '../../../shared/store/tallies.ts';
import type { CallOptions } from '../../support/call.ts';
import { startTestStack, type TestStack } from '../../support/stack.ts';

export const POLL = { timeout: 20_000, interval: 20 };

/** Every item of the table, and the key of every object in the bucket. */
export async function scan({ clients, settings }: TestStack, { remembered = false } = {}) {
  const client = DynamoDBDocumentClient.from(clients.dynamodb);
  const pages = await Array.fromAsync(paginateScan({ client }, { TableName: settings.table }));
  const { Contents = [] } = await (await clients.s3()).send(new ListObjectsV2Command({ Bucket: settings.bucket }));
  // A tally of usage outlives a deleted thread, with the random ids of the last few runs that it took.
  const shown = ([name]: [string, unknown]) => remembered || !name.startsWith(REMEMBERED);
  const items = pages
    .flatMap(({ Items }) => Items)
    .map((item) => Object.fromEntries(Object.entries(item).filter(shown)));
  return { items, objects: Contents.map(({ Key }) => Key) };
}

/** The API under `/v1`, with one key. */
export function apiOf(stack: TestStack, key?: string) {
  const call = (method: string, path: string, body?: unknown, headers?: CallOptions['headers']) =>
    stack.call(method, `/v1${path}`, body, { key, headers });
  /** The body of an answer that must be a success. */
  const ok = async (...request: Parameters<typeof call>) => {
    const { status, body, text } = await call(...request);
    expect(status, `${request[0]} ${request[1]}: ${text.slice(0, 300)}`).toBeLessThan(300);
    return body;
  };
  return {
    call,
    ok,
    /** `404 agent_not_found`, or only the status of a success. */
    async outcome(...request: Parameters<typeof call>) {
      const { status, body } = await call(...request);
      return status < 300 ? String(status) : `${status} ${body.code}`;
    },
    /** Follows `next` to the end. */
    async pages(path: string) {
      const pages = [];
      for (let cursor = ''; cursor !== null; ) {
        const { items, next } = await ok('GET', `${path}${path.includes('?') ? '&' : '?'}cursor=${cursor}`);
        pages.push(items);
        cursor = next;
      }
      return pages;
    },
    /** The agent `boss`, with `helper` attached as `shared` and as `isolated`. */
    async hire(helper = {}) {
      await ok('PUT', '/agents/boss', {});
      await ok('PUT', '/agents/helper', helper);
      for (const mode of ['shared', 'isolated']) {
        await ok('PUT', `/agents/boss/attachments/${mode}`, { target: 'helper', description: 'd', sessionMode: mode });
      }
    },
    delegate: (thread: string, prompt: string, { wait = 25, ...more } = {}) =>
      ok('POST', `/threads/${thread}/delegations?wait=${wait}`, delegation(prompt, more)),
    /** The same API with a new key. */
    async as(scopes: string[], workspace?: string) {
      const minted = await ok('POST', '/keys', { scopes, workspace });
      return { ...apiOf(stack, minted.key), minted };
    },
  };
}

export function delegation(prompt: string, more = {}) {
  return { parent: 'boss', attachment: 'shared', prompt, ...more };
}

/** A stack that lasts until the file's tests end. */
export async function startService(options?: Partial<StackOptions>) {
  const stack = await startTestStack(options);
  afterAll(() => stack.stop());
  return { stack, api: apiOf(stack) };
}
