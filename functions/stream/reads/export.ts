import { Readable } from 'node:stream';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { EXPORT_FORMAT, type ExportLine } from '../../../shared/contract/streamed.ts';
import type { Handlers } from '../../../shared/http/call.ts';
import { assertCopied, findThread } from '../../../shared/runs/find.ts';
import { deliveredBy } from '../../../shared/session/entries.ts';
import { all } from '../../../shared/store/listing.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { fileLink, sessionLink, viewRun } from '../../../shared/views/run.ts';
import { viewSession, viewThread } from '../../../shared/views/thread.ts';
import { timelineOf } from '../../../shared/views/timeline.ts';
import { downloadHeaders } from './downloads.ts';

/** Read from the table and not from an index, so that nothing accepted before the export is missing from it. */
async function* contents(baseUrl: string, store: ThreadStore): AsyncGenerator<ExportLine> {
  const oldestFirst = (a: { createdAt: number }, b: { createdAt: number }): number => a.createdAt - b.createdAt;

  for (const run of (await all(store.runs.everything())).sort(oldestFirst)) {
    const json = await viewRun(baseUrl, store, run);
    yield { type: 'run', run: json };
    const files = json.files.length > 0 ? (await run.request()).files : [];
    for (const file of files ?? []) {
      // One streamed answer holds 200 MB on AWS, which two of the largest uploads would pass.
      yield file.size > LIMITS.replyBytes
        ? { type: 'large_file', run: run.id, file: fileLink(baseUrl, store, run.id, file) }
        : { type: 'file', run: run.id, file: await store.blobs.withData(file) };
    }
  }
  for (const session of (await all(store.sessions.everything())).sort(oldestFirst)) {
    yield { type: 'session', session: viewSession(session) };
    const link = await sessionLink(baseUrl, store, session);
    for await (const stored of store.log(session.id).entries()) {
      for (const entry of timelineOf(stored, link)) yield { type: 'entry', session: session.id, entry };
      for (const file of deliveredBy(stored)) {
        yield {
          type: 'deliverable',
          session: session.id,
          deliverable: { version: file.version, ...(await store.blobs.withData(file)) },
        };
      }
    }
  }
}

export const exporting: Handlers<'exportThread'> = {
  async exportThread({ services, baseUrl, workspace, params }) {
    const thread = await findThread(workspace, params.thread);
    const store = assertCopied(workspace.thread(thread));
    async function* lines(): AsyncGenerator<string> {
      const line = (value: ExportLine): string => `${JSON.stringify(value)}\n`;
      yield line({ type: 'thread', format: EXPORT_FORMAT, thread: viewThread(thread, services.settings) });
      for await (const value of contents(baseUrl, store)) yield line(value);
      // The status is long sent: this line is how a reader tells a whole export from one that was cut off.
      if (await workspace.threads.living(thread)) yield line({ type: 'end' });
    }
    const body = Readable.from(lines(), { objectMode: false });
    return { headers: downloadHeaders(`${thread.id}.ndjson`, 'application/x-ndjson'), body };
  },
};
