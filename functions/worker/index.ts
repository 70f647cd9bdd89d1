import { createServices } from '../../shared/runtime/services.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { createWorkerHandler } from './handler.ts';

export const handler = createWorkerHandler(createServices(readSettings(process.env)));
