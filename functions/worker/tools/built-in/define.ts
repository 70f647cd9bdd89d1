import * as z from 'zod';
import { withoutNulls } from '../../../../shared/contract/json.ts';
import { validate } from '../../../../shared/contract/validate.ts';
import type { ToolSpec } from '../../../../shared/session/context.ts';
import type { SessionState } from '../../../../shared/session/state.ts';
import type { Blobs } from '../../../../shared/store/blobs.ts';
import type { SessionLog } from '../../../../shared/store/log.ts';
import type { Tool, ToolContext, ToolResult } from '../tool.ts';

/** What a built-in tool may read of its own session. */
export interface SessionReader {
  readonly state: SessionState;
  log: Pick<SessionLog, 'entry'>;
  blobs: Blobs;
  /** How much of this call's result the model will be shown. */
  resultBytes(): number;
}

export interface BuiltIn {
  spec: ToolSpec;
  /** The tool, working on one session. */
  over(session: SessionReader): Tool;
}

/** A schema as a model is shown it: the fields and what they mean. The rules on them would only cost tokens. */
export function shownSchema(schema: z.ZodType): Record<string, unknown> {
  const hidden = ['$schema', 'pattern', 'maximum', 'maxLength', 'additionalProperties'];
  const json = JSON.stringify(z.toJSONSchema(schema, { io: 'input' }), (key, value) =>
    hidden.includes(key) ? undefined : value,
  );
  return JSON.parse(json);
}

export function builtIn<Input>(
  { name, description, input }: { name: string; description: string; input: z.ZodType<Input> },
  run: (session: SessionReader, input: Input, context: ToolContext) => Promise<ToolResult>,
): BuiltIn {
  const spec = { name, description, inputSchema: shownSchema(input) };
  return {
    spec,
    over: (session) => ({
      spec,
      run: async (given, context) => run(session, validate(input, withoutNulls(given), 'input'), context),
    }),
  };
}
