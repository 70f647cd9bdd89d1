import { program } from './programs.ts';
import { weights } from './weights.ts';

/** Downloads come before the tests, where no timeout cuts them and a failure is reported once. */
export default async function setup(): Promise<void> {
  await program('llama-server');
  await program('ollama');
  await weights();
}
