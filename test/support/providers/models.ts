/** What a model takes. A test picks a model by its name, as a user does. */
export interface Traits {
  temperature: boolean;
  /** The efforts that it takes. A budget of thinking tokens counts as the effort `budget`. */
  efforts: string[];
  outputLimit: number;
  constrainedOutput: boolean;
  forcedTool: boolean;
  streamsTools: boolean;
  cachePoints: boolean;
  citations: boolean;
  /** One of OpenAI's reasoning models, which are crippled on Chat Completions. */
  prefersResponses: boolean;
  /** A local server holds every token to the output schema, so the model cannot write a call. */
  schemaBlocksCalls: boolean;
}

const LEVELS = ['low', 'medium', 'high'];

const PLAIN: Traits = {
  temperature: true,
  efforts: [],
  outputLimit: 128_000,
  constrainedOutput: true,
  forcedTool: true,
  streamsTools: true,
  cachePoints: true,
  citations: true,
  prefersResponses: false,
  schemaBlocksCalls: false,
};

/** The first match counts. */
const FAMILIES: [RegExp, Partial<Traits>][] = [
  [/claude-haiku-4-5/, { efforts: ['none', 'budget'], outputLimit: 64_000 }],
  [/claude-(opus|fable)/, { temperature: false, efforts: LEVELS, forcedTool: false }],
  [/claude/, { temperature: false, efforts: ['none', ...LEVELS], forcedTool: false }],
  [/gpt-.*astra/, { temperature: false, efforts: LEVELS, prefersResponses: true }],
  [/gpt-[5-9]/, { temperature: false, efforts: ['none', ...LEVELS], prefersResponses: true }],
  [/gpt-4o/, { outputLimit: 16_384 }],
  [
    /llama4|mistral-large/,
    { streamsTools: false, outputLimit: 8_192, constrainedOutput: false, cachePoints: false, citations: false },
  ],
  [/qwen/i, { efforts: ['none', ...LEVELS], schemaBlocksCalls: true }],
];

export function traitsOf(model: string): Traits {
  return { ...PLAIN, ...FAMILIES.find(([name]) => name.test(model))?.[1] };
}
