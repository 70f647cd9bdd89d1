import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CACHE, cached } from './cache.ts';
import { convertGranite, SOURCE_FILES } from './gguf.ts';
import { program, run } from './programs.ts';

/** It is small enough for one CPU core, is trained to call tools, and has the Apache 2.0 licence. */
export const REPOSITORY = 'ibm-granite/granite-4.0-350m';
const REVISION = 'bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2';
const HUB = process.env.HF_ENDPOINT || 'https://huggingface.co';

/** The name under which both servers offer the model. */
export const MODEL = 'granite-4.0-350m';

async function download(file: string, target: string): Promise<void> {
  const url = `${HUB}/${REPOSITORY}/resolve/${REVISION}/${file}`;
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    await writeFile(target, response.body);
  } catch (error) {
    throw new Error(`${url} could not be downloaded (${error.cause?.message ?? error.message}).`);
  }
}

/** The path of the model as an 8-bit GGUF file. The first call downloads and converts it. */
export function weights(): Promise<string> {
  return cached(`${MODEL}-q8_0.gguf`, async (draft) => {
    const quantize = await program('llama-quantize');
    const source = join(CACHE, 'source');
    await mkdir(source, { recursive: true });
    console.error(`Downloading ${REPOSITORY} (about 700 MB) ...`);
    for (const file of SOURCE_FILES) await cached(join('source', file), (target) => download(file, target));

    console.error('Converting it to GGUF ...');
    const whole = join(source, 'bfloat16.gguf');
    await convertGranite(source, whole);
    await run(quantize, [whole, draft, 'Q8_0']);
    await rm(source, { recursive: true });
  });
}
