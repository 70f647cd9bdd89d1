import { Readable } from 'node:stream';
import type { Handlers } from '../../../shared/http/call.ts';
import { findInThread, findThreadStore } from '../../../shared/runs/find.ts';

/** Files are what a model or a tool wrote, and share the console's origin: a browser must save them, never run them. */
export function downloadHeaders(name: string, mediaType: string): Record<string, string> {
  const plain = name.replace(/[^\w .()-]/g, '_');
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  return {
    'Content-Type': mediaType,
    'Content-Disposition': `attachment; filename="${plain}"; filename*=UTF-8''${encoded}`,
    'Content-Security-Policy': "sandbox; default-src 'none'",
  };
}

export const downloads: Handlers<'getDeliverable'> = {
  async getDeliverable({ workspace, params, query }) {
    const store = await findThreadStore(workspace, params.thread);
    const file = await findInThread(store, { session: params.session, name: params.name, version: query.version });
    return {
      headers: downloadHeaders(file.name, file.mediaType),
      body: Readable.from([await store.blobs.getFile(file)]),
    };
  },
};
