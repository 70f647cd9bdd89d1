import { unescape as unquote } from 'node:querystring';
import { decode, encodingOf, whyUndecodable } from '../../../../shared/runtime/encoding.ts';
import { isText } from '../../../../shared/session/files.ts';
import type { HttpTool, Target } from '../../../../shared/store/records.ts';
import { type Tool, type ToolContext, ToolError } from '../tool.ts';
import { asImage } from './image.ts';
import { inTime } from './in-time.ts';
import type { Incoming } from './post.ts';
import { headersFor, keepReturnedFile, type RemoteDeps } from './target.ts';

function filenameIn(disposition = ''): string | undefined {
  const encoded = /filename\*=utf-8'[^']*'([^;]+)/i.exec(disposition)?.[1];
  return encoded ? unquote(encoded) : /filename="?([^";]+)/i.exec(disposition)?.[1];
}

/** Calls an HTTP tool or an endpoint agent. Any answer but a 2xx is a `ToolError`. */
export async function postJson(
  deps: RemoteDeps,
  context: ToolContext,
  target: Target,
  input: unknown,
  idempotencyKey: string,
): Promise<Incoming> {
  const headers = {
    ...(await headersFor(deps, context, target)),
    'Content-Type': 'application/json',
    'Idempotency-Key': idempotencyKey,
  };
  const reply = await inTime(context, (timed) =>
    deps.post(target.url, { headers, body: JSON.stringify(input), ...timed }),
  );
  const { status } = reply;
  if (status < 300) return reply;
  if (status < 400) throw new ToolError(`HTTP ${status}: redirects are not followed; configure the final URL.`);
  const encoding = encodingOf(reply.bytes, reply.headers['content-type']);
  const said = decode(reply.bytes, encoding) ?? `Its body ${whyUndecodable(encoding)}.`;
  throw new ToolError(`HTTP ${status}: ${said}`, status === 429 || status >= 500 ? 'transient' : 'permanent');
}

export function httpTool(deps: RemoteDeps, tool: HttpTool): Tool {
  const { name, description, inputSchema } = tool;
  return {
    spec: { name, description, inputSchema },
    remote: true,
    async run(input, context, idempotencyKey) {
      const { headers, bytes } = await postJson(deps, context, tool, input, idempotencyKey);
      const mediaType = headers['content-type'];
      // An SVG is text, but it was asked for as a picture.
      const isResult = bytes.length === 0 || !mediaType || (isText(mediaType) && !mediaType.startsWith('image/'));
      const text = isResult ? decode(bytes, encodingOf(bytes, mediaType)) : undefined;
      if (text !== undefined) return { text };
      // Any other reply is kept as a file, which is then read like any file: for its text, or for why it has none.
      const filename = filenameIn(headers['content-disposition']);
      const file = await keepReturnedFile(context, name, { name: filename, mediaType, bytes });
      return { text: '', files: [file], images: asImage(file, bytes) };
    },
  };
}
