import type { World } from '../sim/world.ts';
import type { Violations } from './logs.ts';

/** No item names an erased owner, in its key, a field or the JSON that it holds. */
export function* checkErasedOwners({ table, seen }: World): Violations {
  for (const owner of seen.erasedOwners) {
    const named = new RegExp(`[#"]${owner}[#"\\\\]`);
    for (const item of table.items())
      if (named.test(JSON.stringify(item))) yield `owner left behind: ${item.pk} ${item.sk}`;
  }
}
