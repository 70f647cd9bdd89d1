import type { Deliverable, Receipt, Run } from '../../shared/client/index.ts';

/** What a model or a tool wrote must not move the cursor, or give the terminal orders. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])\p{Cc}/gu, '\ufffd');
}

export function oneLine(text: string, most = 160): string {
  const start = printable(text.slice(0, most * 10));
  const flat = start.replace(/\s+/g, ' ').trim();
  const characters = [...flat];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : flat;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

const WHY_EMPTY: Record<string, string> = {
  first_call: 'first call',
  switched_on: 'first call since sharing was switched on',
  reset: 'first call since a reset',
};

export function describeReceipt({ mode, turn, reason, turnsSent, turnsSummarized, turnsOmitted }: Receipt): string {
  if (mode === 'isolated') return 'isolated session, remembers nothing';
  const memory = [
    `remembers ${count((turnsSent ?? 0) + (turnsSummarized ?? 0), 'turn')}`,
    turnsSummarized && `${turnsSummarized} summarised`,
    turnsOmitted && `${turnsOmitted} left out`,
  ];
  return `${mode} session, turn ${turn}, ${WHY_EMPTY[reason ?? ''] ?? memory.filter(Boolean).join(', ')}`;
}

/** A lone prompt reads better without its JSON. */
export function describeInput(input: unknown): string {
  const { prompt, ...rest } = Object(input);
  return typeof prompt === 'string' && Object.keys(rest).length === 0 ? prompt : (JSON.stringify(input) ?? '');
}

/** A sub-agent's result reads better without its JSON. */
export function describeResult(text: string): string {
  try {
    const { status, stopReason, error, deliverables, output } = JSON.parse(text);
    const files = deliverables.map(({ name, version }: Deliverable) => `${name} v${version}`);
    const facts = [status !== 'completed' && status, stopReason, error, ...files].filter(Boolean);
    return `${facts.length > 0 ? `[${facts.join(', ')}] ` : ''}${output ?? ''}`;
  } catch {
    // The call was refused, and the result says why.
    return text;
  }
}

export function describeEnd({ id, status, stopReason, error }: Run): string {
  const ended = `The run ${id} ended ${status}`;
  if (error) return `${ended}: ${error.detail} (${error.code})`;
  return status === 'incomplete' ? `${ended}: ${stopReason}` : ended;
}

export function describeSecret(secret: string): string {
  return `Its secret is shown only now: ${secret}`;
}
