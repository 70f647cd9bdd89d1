import { createHash, type Hash } from 'node:crypto';
import { type Block, hiddenTokens } from './blocks.ts';
import type { Part } from './types.ts';

export interface Signatures {
  /** Reasoning that came back changed, or under another prefix than it was made under. */
  stale: Set<Part>;
  /** Signs reasoning that follows the whole input. */
  sign(text: string, hidden: number): string;
}

/**
 * Signatures are derived and not stored, so they outlive the server that issued them. Reasoning is no part of the
 * prefix, which is why a client may leave it out.
 */
export function checkSignatures(model: string, blocks: Block[]): Signatures {
  const prefix = createHash('sha256').update(model);
  const stale = new Set<Part>();
  for (const { source, label, content } of blocks) {
    if (!('signature' in source)) prefix.update(label).update(content);
    else if (source.signature !== signature(prefix, source.text, hiddenTokens(source.signature))) stale.add(source);
  }
  return { stale, sign: (text, hidden) => signature(prefix, text, hidden) };
}

/** Stored fixtures hold signatures of reasoning with no hidden part, so the form of those must stay. */
function signature(prefix: Hash, text: string, hidden: number): string {
  const count = hidden > 0 ? `${hidden}.` : '';
  return count + prefix.copy().update(`\0reasoning\0${count}`).update(text).digest('base64');
}
