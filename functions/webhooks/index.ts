import { createServices } from '../../shared/runtime/services.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { createWebhooksHandler } from './handler.ts';

export const handler = createWebhooksHandler(createServices(readSettings(process.env)));
