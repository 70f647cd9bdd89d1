import type { Run, RunEvent } from '../../shared/client/index.ts';
import { describeInput, describeReceipt, describeResult, oneLine, printable } from './text.ts';

export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
}

/** Shows one run as it goes. `stdout` gets the run's output and nothing else; the rest goes to `stderr`. */
export class Progress {
  readonly #stdout: Output;
  readonly #stderr: Output;
  /** The text that is being typed out, or was the last thing shown. */
  #typed = '';
  /** The ids of the last step's calls to sub-agents. */
  #delegations: string[] = [];
  readonly #warned = new Set<string>();

  constructor({ stdout, stderr }: { stdout: Output; stderr: Output }) {
    this.#stdout = stdout;
    this.#stderr = stderr;
  }

  note(line: string): void {
    this.#endLine();
    this.#stderr.write(`${line}\n`);
  }

  /** Each is shown once, although it comes with its entry and again with the run. */
  warn(warnings: string[] = []): void {
    for (const warning of warnings) {
      if (!this.#warned.has(warning)) this.note(`! ${oneLine(warning, 1000)}`);
      this.#warned.add(warning);
    }
  }

  show(event: RunEvent): void {
    switch (event.type) {
      case 'started':
        this.note(`· ${describeReceipt(event.receipt)}`);
        break;
      case 'delta':
        if (event.offset < this.#typed.length) this.note('· the model starts over');
        // After a gap, the step's entry brings the rest.
        if (this.#stderr.isTTY && event.offset === this.#typed.length) this.#type(event.text);
        break;
      case 'step':
        this.#delegations = event.toolCalls.flatMap(({ id, childRun }) => (childRun ? id : []));
        if (event.toolCalls.length > 0) this.#typeRest(event.text);
        for (const { name, input } of event.toolCalls) this.note(`→ ${oneLine(`${name}: ${describeInput(input)}`)}`);
        this.warn(event.warnings);
        break;
      case 'answered':
        if (event.childRun) this.#delegations.push(event.callId);
        this.note(`· ${oneLine(`${event.name}: ${event.answer === 'result' ? 'answered' : event.answer}`)}`);
        break;
      case 'tool_result': {
        const result = this.#delegations.includes(event.callId) ? describeResult(event.output) : event.output;
        this.note(`${event.isError ? '✗' : '←'} ${oneLine(`${event.name}: ${result}`)}`);
        break;
      }
      case 'deliverable':
        this.note(`+ ${event.name}, version ${event.version}, ${event.size} bytes`);
        break;
      case 'compacted':
        this.note(`· ${oneLine(event.detail)}`);
        break;
      case 'discarded':
        this.note(`· a reply was not kept: ${oneLine(event.detail)}`);
        break;
      case 'withheld':
        this.warn([event.detail]);
        break;
    }
  }

  /** On one terminal, output that was typed out already is not shown again. */
  finish({ output }: Pick<Run, 'output'>): void {
    const text = output ?? '';
    const onOneTerminal = this.#stdout.isTTY && this.#stderr.isTTY;
    const typedOut = onOneTerminal && this.#typed !== '';
    if (typedOut) this.#typeRest(text);
    this.#endLine();
    if (typedOut || !text) return;
    this.#stdout.write((this.#stdout.isTTY ? printable(text) : text) + (text.endsWith('\n') ? '' : '\n'));
  }

  #type(text: string): void {
    this.#stderr.write(printable(text));
    this.#typed += text;
  }

  #typeRest(text: string): void {
    if (!text.startsWith(this.#typed)) this.#endLine();
    this.#type(text.slice(this.#typed.length));
  }

  #endLine(): void {
    if (this.#typed && !this.#typed.endsWith('\n')) this.#stderr.write('\n');
    this.#typed = '';
  }
}
