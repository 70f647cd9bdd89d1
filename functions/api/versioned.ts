import { Problem } from '../../shared/contract/problem.ts';
import type { Answer, OpenCall } from '../../shared/http/call.ts';
import { backOff } from '../../shared/runtime/back-off.ts';
import type { Stamped } from '../../shared/store/documents.ts';

const ATTEMPTS = 12;

export function withETag<Json extends { etag: string }>(json: Json, { created = false } = {}): Answer<Json> {
  return { status: created ? 201 : 200, headers: { ETag: json.etag }, json };
}

/** A proxy that compresses may have made the tag weak, and people type it without its quotes. */
function matches(header: string, current: Stamped | undefined): boolean {
  const tags = header.split(',').map((tag) => tag.trim().replace(/^(W\/)?"|"$/g, ''));
  return current !== undefined && (tags.includes('*') || tags.includes(current.version));
}

export function checkPreconditions({ headers }: OpenCall, current: Stamped | undefined): void {
  const [ifMatch, ifNoneMatch] = [headers['if-match'], headers['if-none-match']];
  if (ifMatch !== undefined && !matches(ifMatch, current)) {
    throw new Problem(
      'precondition_failed',
      'If-Match: it was changed or deleted since you read it; read it again, then retry.',
    );
  }
  if (ifNoneMatch !== undefined && matches(ifNoneMatch, current)) {
    throw new Problem(
      'precondition_failed',
      'If-None-Match: it exists already; choose another id, or drop the header to replace it.',
    );
  }
}

/** Repeats a read, change and conditional write until no other write came between. `attempt` is undefined if one did. */
export async function untilWritten<Result>(attempt: () => Promise<Result | undefined>): Promise<Result> {
  for (let round = 1; round <= ATTEMPTS; round++) {
    const result = await attempt();
    if (result !== undefined) return result;
    await backOff(round, { firstMs: 10, mostDoublings: 4 });
  }
  throw new Problem('write_conflict', 'Other requests keep changing it at the same time; try again.');
}
