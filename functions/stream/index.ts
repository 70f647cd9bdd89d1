import { createServices } from '../../shared/runtime/services.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { createStreamHandler } from './handler.ts';

export const handler = createStreamHandler(createServices(readSettings(process.env)));
