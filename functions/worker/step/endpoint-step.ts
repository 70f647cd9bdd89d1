import * as z from 'zod';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { InlineFile } from '../../../shared/contract/runs.ts';
import { clip } from '../../../shared/contract/text.ts';
import { check } from '../../../shared/contract/validate.ts';
import { backOff } from '../../../shared/runtime/back-off.ts';
import { decode, encodingOf, whyUndecodable } from '../../../shared/runtime/encoding.ts';
import { turnsToForget } from '../../../shared/session/context-window.ts';
import { type DeliverableRef, NO_USAGE, type Step, textOf } from '../../../shared/session/entries.ts';
import { fileInfo, rememberedDeliverables, withVersions } from '../../../shared/session/files.ts';
import { MissingObjectError } from '../../../shared/store/errors.ts';
import { revisionOf, type Target } from '../../../shared/store/records.ts';
import { admitFiles } from '../calls/results.ts';
import { toolContext } from '../calls/tool-context.ts';
import { fileWarning } from '../files/content.ts';
import { endWith, failWith, type RunEnding } from '../run/action.ts';
import type { ActionScope } from '../run/scope.ts';
import type { Hide } from '../tools/remote/hiding.ts';
import { postJson } from '../tools/remote/http.ts';
import { keepHidden } from '../tools/remote/with-hiding.ts';
import { ToolError } from '../tools/tool.ts';
import { checkAnswer, invalidOutput, outputSchemaOf } from './structured-output.ts';

const ATTEMPTS = 4;
/** The most deliverables that are sent with their bytes. Each costs a read from the bucket on every turn. */
const MOST_WITH_DATA = 50;
/** The most bytes of all of a prompt's files together. Building the request copies them several times in memory. */
const MOST_INPUT_BYTES = 4 * LIMITS.replyBytes;

const EndpointReply = z.object({
  output: z.string(),
  deliverables: z.array(z.object(InlineFile.shape)).max(LIMITS.files).nullish(),
});

/** The prompt's files. They carry their bytes while the request stays bounded, and otherwise a link to them. */
async function inputFiles({ writer, store, services }: ActionScope): Promise<{ files: object[]; warnings: string[] }> {
  const files: object[] = [];
  const warnings: string[] = [];
  let room = MOST_INPUT_BYTES;
  for (const file of writer.open.turn.files) {
    if (file.size <= Math.min(room, LIMITS.replyBytes)) {
      room -= file.size;
      files.push(await store.blobs.withData(file));
    } else {
      files.push({ ...fileInfo(file), ...(await store.blobs.link(file, services.now())) });
      warnings.push(fileWarning(file, 'is too large for the request, so the endpoint was sent its url and no data'));
    }
  }
  return { files, warnings };
}

async function payload(scope: ActionScope, files: object[]): Promise<unknown> {
  const { writer, store } = scope;
  const { state, open } = writer;
  // The newest carry their bytes, and the rest only their names, so that the request stays bounded.
  let room = LIMITS.replyBytes;
  const show = async (file: DeliverableRef, index: number): Promise<object> => {
    room -= file.size;
    // A deliverable that is missing from the bucket must not fail every later run.
    const byName = (error: unknown): object => {
      if (error instanceof MissingObjectError) return fileInfo(file);
      throw error;
    };
    const shown = room >= 0 && index < MOST_WITH_DATA ? await store.blobs.withData(file).catch(byName) : fileInfo(file);
    return { ...shown, version: file.version };
  };
  const newestFirst = rememberedDeliverables(state).toReversed().map(show);
  const deliverables = await Promise.all(newestFirst);
  return {
    prompt: open.turn.prompt,
    files,
    history: state.turns.map(({ prompt, steps, cutOff }) => ({
      prompt,
      output: textOf(steps.at(-1)?.parts ?? []),
      cutOff,
    })),
    deliverables: deliverables.toReversed(),
    outputSchema: outputSchemaOf(scope),
  };
}

async function postWithRetries(scope: ActionScope, endpoint: Target, body: unknown): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    try {
      await scope.beforeCall();
      const { bytes, headers } = await postJson(scope, toolContext(scope), endpoint, body, scope.run.id);
      const encoding = encodingOf(bytes, headers['content-type']);
      const text = decode(bytes, encoding);
      if (text === undefined) throw new ToolError(`Its answer ${whyUndecodable(encoding)}.`);
      return text;
    } catch (error) {
      if (!(error instanceof ToolError && error.kind === 'transient') || attempt === ATTEMPTS) throw error;
      await backOff(attempt, { firstMs: scope.services.settings.models.retryMs * 2, signal: scope.signal });
    }
  }
}

function readReply(text: string, hide: Hide): z.infer<typeof EndpointReply> {
  const wrong = (cause: string): ToolError => new ToolError(`It must answer {output, deliverables?} as JSON. ${cause}`);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw wrong(`It answered: ${clip(hide(text), 200)}`);
  }
  const checked = check(EndpointReply, json, 'answer');
  if ('complaints' in checked) throw wrong(checked.complaints[0]?.text ?? '');
  return { ...checked.value, output: hide(checked.value.output) };
}

/** An endpoint agent's run has one step: the user's service is sent the session so far, and answers. */
export async function endpointStep(scope: ActionScope, endpoint: Target): Promise<RunEnding> {
  const { writer, run } = scope;
  const { hide } = scope.credentials;
  const turns = turnsToForget(writer.state, scope.contextTokens);
  if (turns > 0) await writer.append(run.id, () => ({ type: 'compacted', method: 'forgotten', turns }));
  // A summary may remain from when the agent had a model. An endpoint is not sent it, so the receipt must not count it.
  if (writer.state.summary && !writer.open.omitted) {
    const cause = 'An endpoint is sent no summary.';
    await writer.append(run.id, () => ({ type: 'compacted', method: 'omitted', turns: 0, summaryToo: true, cause }));
  }
  const sent = await inputFiles(scope);
  try {
    const { output, deliverables } = readReply(
      await postWithRetries(scope, endpoint, await payload(scope, sent.files)),
      hide.text,
    );
    if (await scope.isStopped()) scope.signal.throwIfAborted();
    const keep = keepHidden(toolContext(scope), hide);
    const kept = await Promise.all(
      (deliverables ?? []).map(({ name, mediaType, data }) => keep(name, mediaType, Buffer.from(data, 'base64'))),
    );
    const { files, warning } = admitFiles(writer.state, kept);
    const all = [...sent.warnings, ...(warning ? [warning] : [])];
    const warnings = all.length > 0 ? all : undefined;
    const step: Step = {
      model: 'endpoint',
      agentVersion: revisionOf(scope.agent).number,
      parts: [{ type: 'text', text: output }],
      usage: NO_USAGE,
      warnings,
    };
    const closing = { step, produced: withVersions(writer.state, files) };
    const schema = outputSchemaOf(scope);
    const checked = schema ? await checkAnswer(schema, output) : { json: undefined };
    if ('problem' in checked) return failWith(invalidOutput(checked.problem), closing);
    return endWith({ status: 'completed' }, { ...closing, json: checked.json });
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    if (error.kind === 'timeout')
      return endWith({ status: 'incomplete', limit: 'toolTimeoutSeconds' }, { attempted: true });
    const detail = `The agent's endpoint failed. ${clip(hide.text(error.message), 1_000)}`;
    return failWith({ code: 'endpoint_failed', detail, retryable: error.kind === 'transient' });
  }
}
