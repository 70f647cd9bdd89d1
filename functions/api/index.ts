import { createServices } from '../../shared/runtime/services.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { createApiHandler } from './handler.ts';

export const handler = createApiHandler(createServices(readSettings(process.env)));
