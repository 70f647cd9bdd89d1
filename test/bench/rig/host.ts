// The child's side of `remote`: opens a module, and serves what it returns.
import { readFileSync } from 'node:fs';
import { getHeapStatistics } from 'node:v8';

const [module = '', setup = ''] = process.argv.slice(2);
const opened = await (await import(module)).open(JSON.parse(setup));

/** On Linux, `maxRSS` starts at the size that the parent had when it started this process. */
function peakKibibytes(): number {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

const methods = {
  ...opened,
  memory() {
    globalThis.gc?.();
    return { heap: getHeapStatistics().used_heap_size, peak: peakKibibytes() * 1024 };
  },
};

process.on('disconnect', () => process.exit());
process.on('message', async ({ id, method, args }: { id: number; method: string; args: unknown[] }) => {
  const began = performance.now();
  try {
    const value = await methods[method](...args);
    process.send?.({ id, value, ms: performance.now() - began });
  } catch (error) {
    process.send?.({ id, error: (error as Error).message });
  }
});
process.send?.('ready');
