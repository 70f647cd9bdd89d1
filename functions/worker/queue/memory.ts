import { getHeapStatistics } from 'node:v8';
import type { Context } from 'aws-lambda';

/** The other half is for Node itself, for sessions that grow, and for the process that reads a document. */
const MOST_IN_USE = 0.5;

export type MemoryLimit = Pick<Context, 'memoryLimitInMB'>;

/** It counts objects and buffers. The size of the process would stay high long after they were freed. */
export function isMemoryShort({ memoryLimitInMB }: MemoryLimit): boolean {
  const { used_heap_size: objects, external_memory: buffers } = getHeapStatistics();
  return objects + buffers > MOST_IN_USE * Number(memoryLimitInMB) * 2 ** 20;
}
