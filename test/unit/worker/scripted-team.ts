/** Three levels of agents behind the real api and worker. Their model is no LLM: it follows a script, and notes each request. */
import { setImmediate as nextTick } from 'node:timers/promises';
import { createWorkerHandler } from '../../../functions/worker/handler.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { digest } from '../../../shared/session/key.ts';
import { SUMMARY_INSTRUCTIONS } from '../../../shared/session/summary.ts';
import { apiOf } from '../api/invoke.ts';
import { ENV, memoryAws } from './memory-aws.ts';

export type Action =
  | { does: 'write' | 'read'; name: string; size: number; version?: number }
  | { does: 'list' | 'readOn' | 'refuse' }
  /** Asks for a result by a number that it was never given. */
  | { does: 'guess'; number: number }
  /** With `passes`, it sends along the last deliverable that a sub-agent reported. */
  | { does: 'ask'; to: 'shared' | 'isolated'; passes: boolean; script: Script };

export interface Script {
  words: number;
  actions: Action[];
}

const settings = readSettings(ENV);
const NOBODY = { debug() {}, info() {}, warn() {} };

function promptOf(id: string, { words }: Script): string {
  return `<${id}> ${'word '.repeat(words)}`;
}

export class ScriptedTeam {
  /** What the model has been sent, until it is taken. */
  readonly requests: string[] = [];
  readonly #aws = memoryAws(settings);
  readonly #scripts = new Map<string, Script>();
  readonly #errors: unknown[] = [];
  #ids = 0;
  #process;

  /** Every team gets the same ids, so the sessions that two of them name to their models are the same too. */
  async hire(thread: string) {
    this.restart();
    const agents = ['boss', 'lead', 'hand'];
    const tools = [{ type: 'deliverables' }];
    for (const agent of agents) await this.api('putAgent', { agent, body: { tools, contextTokens: 3_000 } });
    // The id of an isolated session comes from its run's, so this agent writes nothing that would show it.
    await this.api('putAgent', { agent: 'temp', body: {} });
    for (const [index, agent] of agents.slice(0, -1).entries()) {
      for (const [sessionMode, target] of Object.entries({ shared: agents[index + 1], isolated: 'temp' })) {
        await this.api('putAttachment', {
          agent,
          attachment: sessionMode,
          body: { target, sessionMode, description: 'Helps.' },
        });
      }
    }
    await this.api('putThread', { thread, body: {} });
  }

  /** Goes on in a process that has nothing cached. */
  restart() {
    const log = { ...NOBODY, error: (message, { error }) => this.#errors.push(error ?? new Error(message)) };
    const randomId = () => (++this.#ids).toString(16).padStart(16, '0');
    const services = createServices(settings, { clients: this.#aws.clients, log, randomId });
    this.#process = { api: apiOf(services), worker: createWorkerHandler(services) };
  }

  async api(route, request: object) {
    const { status, body } = await this.#process.api(route, request);
    if (status >= 300) throw this.#errors[0] ?? new Error(`${route}: ${JSON.stringify(body)}`);
    return body;
  }

  async runs(thread: string, cursor = '') {
    const { items, next } = await this.api('listRuns', { thread, query: { cursor } });
    return next ? [...items, ...(await this.runs(thread, next))] : items;
  }

  prompt(id: string, script: Script): string {
    this.#scripts.set(id, script);
    return promptOf(id, script);
  }

  /** Works the queue until it is empty and `request` has its answer. */
  async work<Answer>(request?: Promise<Answer>): Promise<Answer> {
    const { queue } = this.#aws;
    let waiting = true;
    const answer = Promise.resolve(request).finally(() => {
      waiting = false;
    });
    answer.catch(() => {});
    while (waiting || queue.messages.length > 0) {
      await nextTick();
      const [message] = queue.messages;
      if (!message) continue;
      const receiptHandle = queue.receive(message, 900);
      const Records = [{ body: message.body, receiptHandle, attributes: { ApproximateReceiveCount: '1' } }];
      await this.#process.worker({ Records }, { getRemainingTimeInMillis: () => 900_000 });
      queue.remove(message);
      if (this.#errors.length > 0) throw this.#errors[0];
    }
    return answer;
  }

  /** Takes the place of the offline model. Its reply depends on nothing but the request and the script. */
  async answer({ prompt, tools }) {
    const sent = JSON.stringify({ prompt, tools });
    this.requests.push(sent);
    const part = prompt[0].content === SUMMARY_INSTRUCTIONS ? undefined : this.#nextPart(prompt, sent);
    const text = { type: 'text-delta', id: '0', delta: `Noted ${digest(sent)}.` };
    // A count that differs from request to request changes the session's later estimates.
    const total = Math.ceil(sent.length / (2 + (sent.length % 3)));
    const usage = { inputTokens: { total }, outputTokens: { total: 9 } };
    const finish = { type: 'finish', finishReason: { unified: part === 'refuse' ? 'content-filter' : 'stop' }, usage };
    return { stream: ReadableStream.from(part === 'refuse' ? [finish] : [part ?? text, finish]) };
  }

  #nextPart(prompt, sent: string) {
    const texts = prompt.findLast(({ role }) => role === 'user').content.map(({ text }) => text);
    const id = texts.findLast((text) => text.startsWith('<'))?.match(/<(.*?)>/)[1];
    const last = prompt.at(-1);
    const step = last.role === 'tool' ? Number(last.content[0].toolCallId.split('-').at(-1)) + 1 : 0;
    const action = this.#scripts.get(id)?.actions[step];
    if (!action || action.does === 'refuse') return action?.does;
    const toolCallId = `${id}-${step}`;
    const [toolName, input] = this.#callOf(action, toolCallId, sent.replaceAll('\\', ''));
    return { type: 'tool-call', toolCallId, toolName, input: JSON.stringify(input) };
  }

  #callOf(action: Action, id: string, sent: string): [string, object] {
    const newest = (pattern: RegExp) => [...sent.matchAll(pattern)].map(({ groups }) => groups).at(-1);
    switch (action.does) {
      case 'write':
        return ['write_deliverable', { name: action.name, content: `${id} `.repeat(action.size) }];
      case 'read':
        return ['read_deliverable', { name: action.name, version: action.version }];
      case 'readOn':
        return ['read_more', { id: newest(/"id":"(?<id>result\/\d+)","offset"/g)?.id ?? 'in.txt', offset: 200 }];
      case 'guess':
        return ['read_more', { id: `result/${action.number}` }];
      case 'ask': {
        const file = action.passes && newest(/"session":"(?<session>s_[\w-]+)","name":"(?<name>[\w.]+)"/g);
        return [action.to, { prompt: this.prompt(id, action.script), files: file ? [file] : undefined }];
      }
      default:
        return ['read_deliverable', {}];
    }
  }
}
