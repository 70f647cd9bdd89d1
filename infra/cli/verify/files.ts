import { ask, type Check, CheckFailed, completed, ensure } from './check.ts';

const TEXT = 'Grüße, 世界';

export const FILE_CHECKS: Check[] = [
  {
    name: 'files',
    shows: 'a file comes back unchanged in an export',
    look: 'The logs of the api, worker and stream functions, and their access to the bucket and its key.',
    async run(fixture) {
      const { client, thread, signal } = fixture;
      const file = { name: 'note.txt', mediaType: 'text/plain', data: Buffer.from(TEXT).toString('base64') };
      completed(await client.delegate({ ...ask(fixture, 'isolated', 'A file.'), files: [file] }, { signal }));
      let found = false;
      for await (const line of client.threads.export(thread, { signal })) {
        found ||= line.type === 'file' && line.file.data === file.data;
      }
      ensure(found, 'The export lacks the file, or has other bytes for it.');
    },
  },
  {
    name: 'upload',
    shows: 'an upload comes back through a signed link',
    look: "Whether this machine can reach S3; the bucket's policy; the access of the api and stream functions to the bucket and its key.",
    async run(fixture) {
      const { client, thread, signal } = fixture;
      // Its name must survive being signed into a URL.
      const file = { name: 'a ü+1.txt', mediaType: 'text/plain', data: Buffer.from(TEXT) };
      const files = [await client.files.upload(thread, file, { signal })];
      const run = completed(await client.delegate({ ...ask(fixture, 'isolated', 'An upload.'), files }, { signal }));
      const { url } = await client.files.link(thread, run.id, file.name, { signal });
      const [status, text] = await fetch(url, { signal })
        .then(async (response) => [response.status, await response.text()])
        .catch((error) => {
          signal.throwIfAborted();
          throw new CheckFailed(`${new URL(url).host} could not be reached (${error.cause?.code ?? error.name}).`);
        });
      ensure(status === 200, `The link answered ${status}.`);
      ensure(text === TEXT, 'The link has other bytes.');
    },
  },
];
