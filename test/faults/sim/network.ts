import type { Json } from '../../support/providers/types.ts';
import { running } from './clock.ts';
import type { Invocation } from './lambdas.ts';
import { serviceError } from './table.ts';
import { CALL_FAULTS, type CallFault } from './weather.ts';
import type { World } from './world.ts';

export type Service = 'dynamodb' | 'sqs' | 's3';

export interface Call {
  service: Service;
  /** The command's name, without `Command`. */
  operation: string;
  input: Json;
}

/** An error that the weather caused. Handlers may log it, and nothing else. */
export class Injected extends Error {
  readonly $metadata = { attempts: 5 };
}

/** The SDK's own limit on a request, after which it sends another. */
const REQUEST_TIMEOUT_MS = 20_000;

function chooseFault(world: World, number: number, { service }: Call, { name }: Invocation): CallFault | undefined {
  const { strike } = world.weather;
  if (name === 'worker' && service === 'dynamodb' && world.clock.now < world.storeOutUntil) return 'refused';
  if (number === strike?.call) return world.suffer(strike.fault);
  return CALL_FAULTS.find((fault) => world.befalls(fault));
}

/** Always past the lease, and now and then up to a worker's whole life. */
function stallMs({ random }: World): number {
  return random.between(61_000, random.chance(0.2) ? 900_000 : 150_000);
}

function apply(world: World, call: Call): { output?: Json; error?: Error } {
  const sqs = call.input.QueueUrl === 'outbox' ? world.outbox : world.queue;
  const server = { dynamodb: world.table, sqs, s3: world.bucket }[call.service];
  const answer = (outcome) => {
    if (call.service === 'dynamodb')
      world.record?.push({ ...call, output: outcome.output, error: outcome.error?.name });
    return outcome;
  };
  try {
    if (call.service === 's3' && world.lostObjects.has(call.input.Key)) throw serviceError('NoSuchKey');
    return answer({ output: server[call.operation](call.input) });
  } catch (error) {
    if (error.name !== error.message) world.broken ??= error;
    return answer({ error });
  }
}

/** One SDK call, retries included, from the invocation that is running. */
export async function send(world: World, asked: Call): Promise<Json> {
  const { clock, random, weather } = world;
  const invocation = running.getStore() as Invocation;
  const call = world.sabotage.call ? world.sabotage.call(asked, invocation) : asked;
  if (!call) return {};
  const number = world.made(invocation, call);
  const fault = chooseFault(world, number, call, invocation);
  const travel = () => clock.sleep(random.chance(weather.slow) ? random.between(10, 2_000) : random.between(1, 9));
  const interrupt = (when: 'before' | 'after') => {
    if (fault === `crash-${when}`) invocation.kill();
    else if (fault === `stall-${when}`) invocation.whole.frozenUntil = clock.now + stallMs(world);
    else return undefined;
    return clock.sleep(0);
  };

  if (call.service === 'dynamodb') {
    invocation.cutOff = fault === 'refused' || fault === 'unanswered';
    invocation.wrote ||= fault !== 'refused' && ['Put', 'Update'].includes(call.operation);
  }
  if (fault) {
    world.note(() => `${fault} at call ${number}`);
    invocation.whole.troubled = true;
    // A stall strikes every session of an invocation. So may a fault of the loop that holds their leases, or of a read,
    // which a busy worker sends on behalf of others.
    const isShared = invocation === invocation.whole || fault.startsWith('stall') || call.operation.endsWith('Get');
    const struck = isShared ? [invocation, ...invocation.aboard] : [invocation];
    for (const { about } of struck) world.seen.troubled.add(about.session);
  }
  if (call.operation === 'DeleteMessage' && world.befalls('redelivery')) {
    invocation.whole.troubled = true;
    return {};
  }
  await interrupt('before');
  await travel();
  if (call.input.WaitTimeSeconds > 0) {
    invocation.receiving = true;
    await world.queue.untilReady(call.input.WaitTimeSeconds, random);
    invocation.receiving = false;
  }
  if (fault === 'refused') throw new Injected('Throttled until the SDK gave up');
  if (fault === 'lost-reply') apply(world, call);
  if (fault === 'late-copy') clock.after(random.between(10, REQUEST_TIMEOUT_MS), () => apply(world, call));
  const retried = fault === 'lost-reply' || fault === 'late-copy' || fault === 'throttled';
  if (retried) await clock.sleep(random.between(20, 3_000));

  const { output, error } = apply(world, call);
  world.note(() => `${number} ${describe(call)} ${error?.name ?? ''}`);
  await interrupt('after');
  if (fault === 'unanswered') throw new Injected('No reply came until the SDK gave up');
  if (error) throw Object.assign(error, { $metadata: { attempts: retried ? 2 : 1 } });
  const answer = (given: Json) => world.sabotage.answer?.(given, invocation) ?? given;
  if (!output.Responses) return answer(output);
  const [[table, items]] = Object.entries<Json>(output.Responses);
  return { ...output, Responses: { [table]: items.flatMap((Item) => answer({ Item }).Item ?? []) } };
}

function describe({ operation, input }: Call): string {
  const { pk, sk } = input.Key?.pk ? input.Key : (input.Item ?? {});
  const values = input.ExpressionAttributeValues && JSON.stringify(Object.values(input.ExpressionAttributeValues));
  const parts = [operation, pk, sk, values, input.Item?.json, input.MessageBody, input.Prefix];
  return parts.filter(Boolean).join(' ').slice(0, 300);
}
