import { expect } from 'vitest';
import { MODEL_WITHOUT_TOOLS, type ServerName } from './rig/servers.ts';
import type { WireName } from './rig/wires.ts';
import type { World } from './rig/world.ts';

/** A short test that runs against a real server, and against the recording of that server's replies. */
interface Scene {
  name: string;
  /** Default: every server, in every format. */
  on?(server: ServerName, wire: WireName): boolean;
  play(world: World, server: ServerName, wire: WireName): Promise<void>;
}

/** The context window that the scenes' servers are started with. */
export const WINDOW = 1_024;

const CITY = {
  type: 'object',
  properties: { city: { type: 'string' } },
  required: ['city'],
  additionalProperties: false,
};
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const GREETING = 'Say hello.';

export function weatherTool({ tools }: World) {
  return tools.tool('get_weather', () => 'Snow, -7 degrees.', {
    description: 'Get the weather in a city.',
    inputSchema: CITY,
  });
}

/** Text that both servers count as a little over `tokens` tokens. */
export function filler(tokens: number): string {
  return 'red blue green pink '.repeat(tokens / 4);
}

const SCENES: Scene[] = [
  {
    name: 'a tool is called, and its result goes back under the id of the call',
    async play(world) {
      const weather = weatherTool(world);
      const helper = await world.hire({ tools: [weather.config] });
      const { run, exchanges } = await helper.ask('What is the weather in Oslo?');

      expect(run).toMatchObject({ status: 'completed', output: world.textOf(exchanges.at(-1)) });
      expect(weather.calls.map(({ body }) => body)).toEqual([{ city: 'Oslo' }]);
      const result = (await helper.timeline(run)).find(({ type }) => type === 'tool_result');
      expect(result).toMatchObject({ name: 'get_weather', output: 'Snow, -7 degrees.', isError: false });
      expect(exchanges[1].request).toContain(result.output);
      expect(exchanges[1].request.split(`"${result.callId}"`).length - 1).toBeGreaterThanOrEqual(2);
    },
  },
  {
    name: 'a reply that meets maxOutputTokens ends the run as incomplete',
    async play(world) {
      // The Responses API takes no lower limit than this.
      const helper = await world.hire({ instructions: '', limits: { maxOutputTokens: 16 } });
      const { run, exchanges } = await helper.ask('Describe the sea.');

      expect(run).toMatchObject({ status: 'incomplete', stopReason: 'maxOutputTokens', usage: { outputTokens: 16 } });
      expect(run.output).toBe(world.textOf(exchanges[0]));
    },
  },
  {
    name: 'an answer under an outputSchema is a valid object, or the run fails as output_invalid',
    async play(world, server, wire) {
      const helper = await world.hire({ instructions: '', outputSchema: CITY });
      const { run, exchanges } = await helper.ask('Which city is the capital of Norway?');

      // In the other cases the server takes the schema and ignores it, so that all rests on the model's wit.
      const isConstrained = wire === 'chat' || (server === 'ollama' && wire === 'responses');
      if (isConstrained) expect([run.status, exchanges.length]).toEqual(['completed', 1]);
      if (run.status === 'completed') {
        expect(run.object).toEqual({ city: expect.any(String) });
        expect(JSON.parse(run.output)).toEqual(run.object);
      } else {
        expect([run.error?.code, exchanges.length]).toEqual(['output_invalid', 3]);
      }
    },
  },
  {
    name: 'a prompt beyond the window fails as context_too_long, and the session goes on without it',
    on: (server) => server === 'llama.cpp',
    async play(world) {
      const helper = await world.hire();
      const refused = await helper.ask(filler(WINDOW));
      expect(refused.run.error).toMatchObject({ code: 'context_too_long', retryable: false });
      expect(refused.exchanges[0].reply.status).toBe(400);

      const { run } = await helper.ask(GREETING);
      expect(run).toMatchObject({ status: 'completed', session: { turnsSent: 0 } });
    },
  },
  {
    name: 'a prompt far beyond the window is cut by the server, and the step has a warning',
    on: (server) => server === 'ollama',
    async play(world) {
      const helper = await world.hire({ limits: { maxOutputTokens: 16 } });
      const { run } = await helper.ask(`${filler(WINDOW * 4)}\n${GREETING}`);

      expect(run).toMatchObject({ error: null, usage: { inputTokens: WINDOW } });
      expect(await helper.warnings(run)).toMatch(/window/);
    },
  },
  {
    name: 'an image that the model cannot see is sent by name, with a warning',
    on: (server) => server === 'llama.cpp',
    async play(world) {
      const helper = await world.hire();
      const files = [{ name: 'dot.png', mediaType: 'image/png', data: PIXEL }];
      const { run, exchanges } = await helper.ask(GREETING, { files });

      expect(exchanges.map(({ request, reply }) => [request.includes(PIXEL), reply.status])).toEqual([
        [true, 500],
        [false, 200],
      ]);
      expect(exchanges[1].request).toContain('dot.png');
      expect(run.status).toBe('completed');
      expect(await helper.warnings(run)).toMatch(/file|image/i);
    },
  },
  {
    name: 'an unknown model fails as model_not_found, unless the agent has a fallback',
    on: (server) => server === 'ollama',
    async play(world) {
      const model = world.model('absent');
      const alone = await (await world.hire({ model })).ask(GREETING);
      expect(alone.run.error).toMatchObject({ code: 'model_not_found', retryable: false });
      expect(alone.exchanges).toHaveLength(1);

      const { defaultModel } = await world.client.providers();
      const helper = await world.hire({ model, fallbackModels: [defaultModel] });
      const { run } = await helper.ask(GREETING);
      expect(run.status).toBe('completed');
      expect(await helper.timeline(run)).toContainEqual(expect.objectContaining({ type: 'step', model: defaultModel }));
    },
  },
  {
    name: "a model that takes no tools fails, in the server's words",
    on: (server) => server === 'ollama',
    async play(world) {
      const helper = await world.hire({ model: world.model(MODEL_WITHOUT_TOOLS), tools: [weatherTool(world).config] });
      const { run } = await helper.ask(GREETING);

      expect(run.error).toMatchObject({ code: 'model_refused', retryable: false });
      expect(run.error.detail).toContain('does not support tools');
    },
  },
  {
    name: 'a model that cannot think is asked again without reasoningEffort, with a warning',
    on: (server, wire) => server === 'ollama' && wire !== 'messages',
    async play(world) {
      const helper = await world.hire({ reasoningEffort: 'low' });
      const { run, exchanges } = await helper.ask(GREETING);

      expect(exchanges.map(({ request, reply }) => [request.includes('"low"'), reply.status])).toEqual([
        [true, 400],
        [false, 200],
      ]);
      expect(run.status).toBe('completed');
      expect(await helper.warnings(run)).toMatch(/reasoningEffort/);
    },
  },
];

export function scenesOf(server: ServerName, wire: WireName): Scene[] {
  return SCENES.filter(({ on }) => on?.(server, wire) ?? true);
}
