import type { Attachment } from '../../../../shared/client/index.ts';

/** The attachments that lead to `agent`, directly or through others, nearest first. */
export function leadingTo(agent: string, attachments: Attachment[]): Attachment[] {
  const reached = new Set([agent]);
  const found: Attachment[] = [];
  for (const one of reached) {
    for (const attachment of attachments.filter(({ target }) => target === one)) {
      found.push(attachment);
      reached.add(attachment.parent);
    }
  }
  return found;
}

/** Whether `above`, from `leadingTo`, holds more than one way down, so that a change shows in several places. */
export function forks(above: Attachment[]): boolean {
  return new Set(above.map(({ target }) => target)).size < above.length;
}
