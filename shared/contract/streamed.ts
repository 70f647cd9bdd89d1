/** What the streamed answers hold besides runs and timeline entries. */
import * as z from 'zod';
import { FileInfo, Run, RunFile } from './runs.ts';
import { Session, TimelineEntry } from './sessions.ts';
import { Thread } from './threads.ts';

export const Delta = z
  .object({
    text: z.string(),
    offset: z
      .int()
      .meta({ description: "Its place in the step's text, in UTF-16 units. 0 again: the step starts over." }),
  })
  .meta({
    id: 'Delta',
    description: 'Text or reasoning that the model is writing. The `step` event that follows has all of it.',
  });
export type Delta = z.infer<typeof Delta>;

export const EventsQuery = z.strictObject({
  tree: z
    .enum(['true', 'false'])
    .optional()
    .meta({ description: '`true`: also the events of every run under this one.' }),
});

export const EXPORT_FORMAT = 1;

const FileWithData = FileInfo.extend({ data: z.string().meta({ description: 'Base64.' }) });
export type FileWithData = z.infer<typeof FileWithData>;

export const ExportLine = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('thread'), format: z.literal(EXPORT_FORMAT), thread: Thread }),
    z.object({ type: z.literal('run'), run: Run }),
    z.object({ type: z.literal('file'), run: z.string(), file: FileWithData }),
    z
      .object({ type: z.literal('large_file'), run: z.string(), file: RunFile })
      .meta({ description: 'A file over 8 MiB. Its bytes are not in the export: download them from `url`.' }),
    z.object({ type: z.literal('session'), session: Session }),
    z.object({ type: z.literal('entry'), session: z.string(), entry: TimelineEntry }),
    z.object({
      type: z.literal('deliverable'),
      session: z.string(),
      deliverable: FileWithData.extend({ version: z.int() }),
    }),
    z.object({ type: z.literal('end') }),
  ])
  .meta({ id: 'ExportLine' });
export type ExportLine = z.infer<typeof ExportLine>;
