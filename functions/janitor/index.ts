import { createServices } from '../../shared/runtime/services.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { createJanitorHandler } from './handler.ts';

export const handler = createJanitorHandler(createServices(readSettings(process.env)));
