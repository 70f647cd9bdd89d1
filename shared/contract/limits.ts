const KIB = 1024;
const MIB = 1024 * KIB;

/** Sizes that no agent or operator can change. */
export const LIMITS = {
  requestBytes: 4 * MIB,
  promptBytes: MIB,
  jsonDepth: 32,
  metadataBytes: 16 * KIB,
  outputSchemaBytes: 64 * KIB,
  fallbackModels: 3,
  /** An agent is one DynamoDB item. */
  agentBytes: 256 * KIB,
  toolsPerAgent: 64,
  attachmentsPerAgent: 64,
  /** Files sent with one prompt, and deliverables in one reply. */
  files: 20,
  /** The names of one session's deliverables, all of which its state holds. */
  deliverablesPerSession: 10_000,
  /** One reply of a tool, an MCP server or an endpoint agent; also one deliverable. */
  replyBytes: 8 * MIB,
  /** Secrets sent with one prompt. Together they are part of the run's item. */
  secrets: 16,
  secretCharacters: 8_192,
  secretsBytes: 128 * KIB,
  /** One uploaded file. */
  uploadBytes: 100 * MIB,
  /** The life of an upload URL or a download link. On AWS it ends well before a deleted thread's last sweep. */
  signedSeconds: 600,
  waitSeconds: 25,
  pageItems: 100,
  defaultPageItems: 50,
  /** Low enough that a page, escaped into Lambda's JSON, stays under its 6 MB. */
  pageBytes: 2 * MIB,
  /** A buffered answer's body, once escaped. Lambda allows 6 MiB with the headers. */
  answerBytes: 5.5 * MIB,
} as const;

export const CONTEXT_TOKENS = { min: 2_000, default: 100_000, max: 2_000_000 } as const;

/** What the default `maxOutputTokens` becomes for a model that reasons. */
export const THINKING_OUTPUT_TOKENS = 32_000;

/** What an agent's `limits` may hold. */
export const AGENT_LIMITS = {
  maxSteps: { min: 1, default: 25, max: 500 },
  maxOutputTokens: { min: 1, default: 8_192, max: 128_000 },
  timeoutSeconds: { min: 1, default: 3_600, max: 86_400 },
  toolTimeoutSeconds: { min: 1, default: 120, max: 600 },
  pendingSeconds: { min: 1, default: 7 * 86_400, max: 90 * 86_400 },
  maxDepth: { min: 0, default: 5, max: 10 },
  maxDelegations: { min: 0, default: 100, max: 1_000 },
  maxTotalTokens: { min: 1, default: 5_000_000, max: 1_000_000_000 },
} as const;

export type LimitName = keyof typeof AGENT_LIMITS;
export type AgentLimits = Record<LimitName, number>;

function withDefaultLimits(limits: Partial<AgentLimits> = {}): AgentLimits {
  const names = Object.keys(AGENT_LIMITS) as LimitName[];
  return Object.fromEntries(names.map((name) => [name, limits[name] ?? AGENT_LIMITS[name].default])) as AgentLimits;
}

/** An agent's limits and context size, with the default wherever it sets none. */
export function limitsOf(agent: { limits?: Partial<AgentLimits>; contextTokens?: number } = {}): {
  limits: AgentLimits;
  contextTokens: number;
} {
  return { limits: withDefaultLimits(agent.limits), contextTokens: agent.contextTokens ?? CONTEXT_TOKENS.default };
}
