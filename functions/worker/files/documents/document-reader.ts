/** The program that `extract.ts` starts for one document. It takes the bytes on standard input, and sends one message. */
import { Worker } from 'node:worker_threads';
import { readDocument } from './read.ts';
import type { DocumentLimits } from './types.ts';

const { size, limits }: { size: number; limits: DocumentLimits } = JSON.parse(process.argv[2] ?? '');

// A parser may never yield, and Node's heap limit does not count buffers, so a second thread watches the process.
// Its time limit is for when the parent, which has an earlier one, has died.
const WATCHDOG = `
  const { memoryBytes, seconds } = process.getBuiltinModule('node:worker_threads').workerData;
  setInterval(() => {
    if (process.memoryUsage.rss() > memoryBytes || process.uptime() > seconds + 5) process.kill(process.pid, 'SIGKILL');
  }, 10);
`;
const watchdog = new Worker(WATCHDOG, { eval: true, workerData: limits });
const watching = new Promise((resolve) => watchdog.once('online', resolve));

const bytes = Buffer.alloc(size);
let filled = 0;
for await (const chunk of process.stdin) filled += chunk.copy(bytes, filled);
await watching;
process.send?.(await readDocument(bytes, limits), () => process.exit());
