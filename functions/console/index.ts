import { createConsoleHandler } from './handler.ts';

export const handler = createConsoleHandler(() => import.meta.dirname, process.env.SUBTHREAD_BUCKET_ORIGIN);
