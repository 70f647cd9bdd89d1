import type { Me, Providers } from '../contract/access.ts';
import type { UsageRow } from '../contract/activity.ts';
import type { Run } from '../contract/runs.ts';
import { Keys, Owners, Workspaces } from './access.ts';
import { Agents, Attachments } from './agents.ts';
import { Files } from './files.ts';
import type { Listing } from './listing.ts';
import { type Delegation, type Message, type RunOptions, Runs, runToEnd } from './runs.ts';
import { Sessions } from './sessions.ts';
import { Threads } from './threads.ts';
import { type CallOptions, type ClientOptions, Transport } from './transport.ts';
import { listUsage, type UsageOptions } from './usage.ts';
import { Webhooks } from './webhooks.ts';

export class SubthreadClient {
  readonly url: string;
  readonly agents: Agents;
  readonly attachments: Attachments;
  readonly threads: Threads;
  readonly runs: Runs;
  readonly sessions: Sessions;
  readonly files: Files;
  readonly webhooks: Webhooks;
  readonly keys: Keys;
  readonly owners: Owners;
  readonly workspaces: Workspaces;
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    const transport = new Transport(options);
    this.#transport = transport;
    this.url = transport.url;
    this.agents = new Agents(transport);
    this.attachments = new Attachments(transport);
    this.threads = new Threads(transport);
    this.runs = new Runs(transport);
    this.sessions = new Sessions(transport);
    this.files = new Files(transport);
    this.webhooks = new Webhooks(transport);
    this.keys = new Keys(transport);
    this.owners = new Owners(transport);
    this.workspaces = new Workspaces(transport);
  }

  /** Hands a prompt to a sub-agent, and resolves with the ended run, whatever its status. An abort cancels the run. */
  delegate(input: Delegation, options?: RunOptions): Promise<Run> {
    return runToEnd(this, input, options);
  }

  /** The same as `delegate`, for a message to a hosted orchestrator. */
  sendMessage(input: Message, options?: RunOptions): Promise<Run> {
    return runToEnd(this, input, options);
  }

  /** The workspace's runs and tokens, added up. It may be two minutes behind. */
  usage(options?: UsageOptions): Listing<UsageRow> {
    return listUsage(this.#transport, options);
  }

  health({ signal }: CallOptions = {}): Promise<{ status: 'ok' }> {
    return this.#transport.json({ path: '/health', signal });
  }

  me({ signal }: CallOptions = {}): Promise<Me> {
    return this.#transport.json({ path: '/v1/me', signal });
  }

  providers({ signal }: CallOptions = {}): Promise<Providers> {
    return this.#transport.json({ path: '/v1/providers', signal });
  }

  openApi({ signal }: CallOptions = {}): Promise<Record<string, unknown>> {
    return this.#transport.json({ path: '/v1/openapi.json', signal });
  }
}
