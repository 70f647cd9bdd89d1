import { FileName, MediaType } from '../../../../shared/contract/common.ts';
import { PLACEHOLDER } from '../../../../shared/contract/secrets.ts';
import { openHeaders } from '../../../../shared/runtime/sealing.ts';
import type { Services } from '../../../../shared/runtime/services.ts';
import type { FileRef } from '../../../../shared/session/entries.ts';
import type { Target } from '../../../../shared/store/records.ts';
import { type ToolContext, ToolError } from '../tool.ts';
import type { Post } from './post.ts';

/** What calling a tenant's server takes: the guarded client, and the key that opens its headers. */
export interface RemoteDeps {
  services: Services;
  post: Post;
}

function withSecrets(context: ToolContext, headers: Record<string, string>): Record<string, string> {
  const fill = (_: string, name: string): string => {
    const value = context.secret(name);
    if (/^[ -~]*$/.test(value)) return value;
    throw new ToolError(`No request was sent: the secret "${name}" is not ASCII, so a header cannot hold it.`);
  };
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value.replace(PLACEHOLDER, fill)]));
}

/** The agent's own headers for a target, and those that say who is calling. */
export async function headersFor(
  { services }: RemoteDeps,
  context: ToolContext,
  target: Target,
): Promise<Record<string, string>> {
  const { workspace, thread, owner, run, agent } = context.ids;
  const stored = await openHeaders(services, { workspace, agent }, target);
  if (!stored) throw new ToolError("Its headers cannot be decrypted; save them again in the agent's configuration.");
  const own = target.headers?.secrets ? withSecrets(context, stored) : stored;
  // Web firewalls commonly refuse a request that names no client.
  const client = Object.keys(own).some((name) => /^user-agent$/i.test(name))
    ? undefined
    : { 'User-Agent': 'subthread' };
  const ids = {
    'X-Workspace-Id': workspace,
    'X-Thread-Id': thread,
    'X-Run-Id': run,
    ...(owner && { 'X-Owner-Id': owner }),
    ...context.trace,
  };
  // An agent may have stored a header of one of these names. It must never pass for the real one.
  const taken = Object.keys(ids).map((name) => name.toLowerCase());
  const others = Object.entries(own).filter(([name]) => !taken.includes(name.toLowerCase()));
  return { ...client, ...Object.fromEntries(others), ...ids, 'Accept-Encoding': 'identity' };
}

/** Stores bytes that a tool returned. Without a usable name of their own, they take the tool's. */
export function keepReturnedFile(
  { keepFile }: ToolContext,
  tool: string,
  file: { name?: string; mediaType?: string; bytes: Uint8Array },
): Promise<FileRef> {
  const mediaType = MediaType.safeParse(file.mediaType).data ?? 'application/octet-stream';
  const extension = /\/([a-z0-9]{2,5})(?:[+; ]|$)/.exec(mediaType)?.[1] ?? 'bin';
  return keepFile(FileName.safeParse(file.name).data ?? `${tool}.${extension}`, mediaType, file.bytes);
}
