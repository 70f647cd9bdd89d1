import type { Agent, Attachment, SubthreadClient, Webhook } from '../../../shared/client/index.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from '../connect.ts';
import { readArguments } from '../flags.ts';
import { applyFile, toYaml } from './file.ts';

export const usage = `Usage: subthread export [AGENT...] [options]

Prints the workspace's agents, attachments and webhooks as the file that "subthread apply" reads. With AGENT, it prints
only those agents and all under them. A header's value is never shown: an environment variable stands in its place.

${CONNECTION_USAGE}`;

/** The agents that are named, or else all, with every agent that they lead to. */
async function readAgents(client: SubthreadClient, named: string[]): Promise<[Agent, Attachment[]][]> {
  const listed = named.length > 0 ? [] : await client.agents.list({ limit: 100 }).all();
  const known = new Map(listed.map((agent) => [agent.id, agent]));
  const reached = new Set([...named, ...known.keys()]);
  const read: [Agent, Attachment[]][] = [];
  for (const id of reached) {
    const agent = known.get(id) ?? (await client.agents.get(id));
    const attachments = await client.attachments.list(id, { limit: 100 }).all();
    for (const { target } of attachments) reached.add(target);
    read.push([agent, attachments]);
  }
  return read.sort(([a], [b]) => (a.id < b.id ? -1 : 1));
}

async function readWebhooks(client: SubthreadClient): Promise<Webhook[]> {
  if ((await client.me()).scopes.includes('admin')) return client.webhooks.list({ limit: 100 }).all();
  console.error('Webhooks are left out, because the key lacks the "admin" scope.');
  return [];
}

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, CONNECTION_FLAGS);
  const client = connect(flags);
  const agents = await readAgents(client, words);
  const file = applyFile(agents, words.length > 0 ? [] : await readWebhooks(client));
  process.stdout.write(flags.json ? `${JSON.stringify(file.value)}\n` : toYaml(file));
}
