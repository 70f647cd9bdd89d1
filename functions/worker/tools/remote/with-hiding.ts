import { FileName, MediaType } from '../../../../shared/contract/common.ts';
import { type Tool, type ToolContext, ToolError } from '../tool.ts';
import type { Hider } from './hiding.ts';

/** Stores a server's file with no credential in its bytes, its name or its type. */
export function keepHidden({ keepFile }: ToolContext, hide: Hider): ToolContext['keepFile'] {
  return (name, mediaType, bytes) =>
    keepFile(
      FileName.safeParse(hide.text(name)).data ?? 'file',
      MediaType.safeParse(hide.text(mediaType)).data ?? 'application/octet-stream',
      hide.bytes(bytes),
    );
}

/**
 * Hides credentials in all that a remote tool gives back. This is done after the reply is decoded, so its status, its
 * charset and how it was streamed make no difference, and a credential that looks like JSON cannot break the protocol.
 */
export function withHiding<Remote extends Tool>(tool: Remote, hide: Hider): Remote {
  const run: Tool['run'] = async (input, context, idempotencyKey) => {
    try {
      const result = await tool.run(input, { ...context, keepFile: keepHidden(context, hide) }, idempotencyKey);
      return { ...result, text: hide.text(result.text), warnings: result.warnings?.map(hide.text) };
    } catch (error) {
      throw error instanceof ToolError ? new ToolError(hide.text(error.message), error.kind) : error;
    }
  };
  return { ...tool, run };
}
