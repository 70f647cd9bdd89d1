import type { InvokeCommandOutput } from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { parseJson } from '../../../../shared/contract/json.ts';
import type { Services } from '../../../../shared/runtime/services.ts';
import { toolFunctionsOf, whyNoFunction } from '../../../../shared/runtime/tool-functions.ts';
import type { LambdaTool } from '../../../../shared/store/records.ts';
import { type Tool, type ToolContext, ToolError } from '../tool.ts';
import { inTime } from './in-time.ts';
import { SMALL_BYTES } from './post.ts';

/** What Lambda answers for a function that threw, crashed or ran out of its own time. The stack trace is left out. */
const Failure = z.object({ errorType: z.string().optional(), errorMessage: z.string() });

const THROTTLED = 'The function is throttled, and was not run; try again shortly.';

/** Lambda's own words name accounts, roles and ARNs, which are no business of a tenant's model. */
const REFUSALS: Record<string, string> = {
  TooManyRequestsException: THROTTLED,
  EC2ThrottledException: THROTTLED,
  AccessDeniedException: 'The service is not allowed to invoke the function; the operator must deploy it again.',
  ResourceNotFoundException: 'The function no longer exists; the operator must restore it.',
  RequestTooLargeException: 'The input is over the 6 MB that a function takes; send less.',
};

function eventOf(tool: LambdaTool, input: unknown, context: ToolContext, idempotencyKey: string): object {
  const { workspace, thread, run, owner = null } = context.ids;
  const secrets = tool.secrets && Object.fromEntries(tool.secrets.map((name) => [name, context.secret(name)]));
  return { input, idempotencyKey, workspace, thread, run, owner, secrets, ...context.trace };
}

async function invoke(
  services: Services,
  tool: LambdaTool,
  event: object,
  context: ToolContext,
): Promise<InvokeCommandOutput> {
  const { settings, log } = services;
  const { workspace, thread, run } = context.ids;
  // The operator may have withdrawn the function since the agent was saved.
  const unavailable = whyNoFunction(toolFunctionsOf(settings, workspace), tool.function);
  if (unavailable) throw new ToolError(`The tool cannot be called: ${unavailable}`);

  const [{ InvokeCommand }, client] = await Promise.all([import('@aws-sdk/client-lambda'), services.lambda()]);
  const FunctionName = settings.toolFunctions.find(({ name }) => name === tool.function)?.target;
  const command = new InvokeCommand({ FunctionName, Payload: JSON.stringify(event) });
  return inTime(context, ({ signal, onLarge }) => {
    // The SDK reads the whole result into memory next, so a large one first waits its turn among the step's calls.
    command.middlewareStack.add(
      (next) => async (args) => {
        const answer = await next(args);
        const { headers } = answer.response as { headers: Record<string, string> };
        if (!(Number(headers['content-length']) <= SMALL_BYTES)) await onLarge?.();
        return answer;
      },
      { step: 'deserialize', priority: 'low' },
    );
    return client.send(command, { abortSignal: signal }).catch(({ name, code = name }: NodeJS.ErrnoException) => {
      signal.throwIfAborted();
      log.warn('tool function not invoked', { workspace, thread, run, function: tool.function, code });
      throw new ToolError(REFUSALS[name] ?? `Lambda failed to run the function (${code}). It may have taken effect.`);
    });
  });
}

/** A custom runtime may answer with something that is not JSON. */
function parseOrKeep(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** A function of the operator's, invoked under the worker's role. */
export function lambdaTool({ services }: { services: Services }, tool: LambdaTool): Tool {
  const { name, description, inputSchema } = tool;
  return {
    spec: { name, description, inputSchema },
    remote: true,
    async run(input, context, idempotencyKey) {
      const event = eventOf(tool, input, context, idempotencyKey);
      const { Payload, FunctionError } = await invoke(services, tool, event, context);
      const text = new TextDecoder().decode(Payload);
      const value = parseOrKeep(text);
      if (!FunctionError) return { text: typeof value === 'string' ? value : text };
      const { errorType = 'Error', errorMessage = text } = Failure.safeParse(value).data ?? {};
      throw new ToolError(`The function failed. ${errorType}: ${errorMessage}`);
    },
  };
}
