import { useMutation, useQuery } from '@tanstack/react-query';
import { Download, FileQuestion } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { useAccess } from '../app/access.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Select } from '../ui/field.tsx';
import { Empty, ErrorNotice, Loaded, Loading } from '../ui/states.tsx';
import { Markdown, Plain } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';
import { IMAGE, linkOf, mayBeText, type StoredFile, useImageLink, useText } from './file-content.ts';
import { useThreadRuns } from './thread-runs.ts';

const Comparison = lazy(() => import('./comparison.tsx'));

function NoPreview(): ReactNode {
  const t = useWords();
  return <Empty icon={<FileQuestion />} title={t.files.none} text={t.files.noneText} />;
}

function Picture({ file }: { file: StoredFile }): ReactNode {
  const [broken, setBroken] = useState<string>();
  return (
    <Loaded query={useImageLink(file)}>
      {({ url }) =>
        url === broken ? (
          <NoPreview />
        ) : (
          <img className="preview" src={url} alt={file.name} onError={() => setBroken(url)} />
        )
      }
    </Loaded>
  );
}

function Text({ file }: { file: StoredFile }): ReactNode {
  function show(text: string | null): ReactNode {
    if (text === null) return <NoPreview />;
    if (!file.mediaType.startsWith('text/markdown')) return <Plain code text={text} />;
    return (
      <div className="surface padded">
        <Markdown text={text} />
      </div>
    );
  }
  return <Loaded query={useText(file)}>{show}</Loaded>;
}

function Changes({ older, newer }: { older: StoredFile; newer: StoredFile }): ReactNode {
  const [first, second] = [useText(older), useText(newer)];
  const compare = (before: string | null, after: string | null): ReactNode =>
    before === null || after === null ? <NoPreview /> : <Comparison before={before} after={after} />;
  return (
    <Suspense fallback={<Loading />}>
      <Loaded query={first}>{(before) => <Loaded query={second}>{(after) => compare(before, after)}</Loaded>}</Loaded>
    </Suspense>
  );
}

/** The numbers of a deliverable's versions. A file that was sent has none, and one that was undone no later ones. */
function useVersions({ session, name, version = 0, rewound }: StoredFile): number[] {
  const { client } = useAccess();
  const { thread } = useThreadRuns();
  const latest = useQuery({
    queryKey: ['thread', thread, 'files', session],
    queryFn: ({ signal }) => client.sessions.deliverables(thread, session as string, { limit: 100, signal }).all(),
    enabled: Boolean(session),
  }).data?.find((other) => other.name === name && !rewound);
  return Array.from({ length: Math.max(latest?.version ?? 0, version) }, (_, index) => index + 1);
}

export function FilePreview({ file, onClose }: { file: StoredFile; onClose(): void }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { thread } = useThreadRuns();
  const versions = useVersions(file);
  const [version, setVersion] = useState(file.version ?? 0);
  const [other, setOther] = useState(0);
  const at = (number: number): StoredFile => (file.session === undefined ? file : { ...file, version: number });
  // The link answers as an attachment, so the browser streams the file to disk and the page stays.
  const download = useMutation({
    mutationFn: () => linkOf(client, thread, at(version)),
    onSuccess: ({ url }) => Object.assign(document.createElement('a'), { href: url, download: file.name }).click(),
  });

  const option = (number: number): ReactNode => (
    <option key={number} value={number}>
      {t.files.numbered(number)}
    </option>
  );
  function choose(chosen: string): void {
    setVersion(Number(chosen));
    if (Number(chosen) === other) setOther(0);
  }
  const size = version === (file.version ?? 0) && t.format.size(file.size);
  const Shown = IMAGE.test(file.mediaType) ? Picture : Text;

  return (
    <Dialog title={file.name} lead={[file.mediaType, size].filter(Boolean).join(' · ')} shape="wide" onClose={onClose}>
      <div className="stack">
        <div className="preview-bar">
          {versions.length > 0 && (
            <Select label={t.files.version} value={version} onValue={choose}>
              {versions.map(option)}
            </Select>
          )}
          {versions.length > 1 && mayBeText(file) && (
            <Select label={t.files.compare} value={other} onValue={(value) => setOther(Number(value))}>
              <option value={0}>{t.files.nothing}</option>
              {versions.filter((number) => number !== version).map(option)}
            </Select>
          )}
          <Button className="last" icon={<Download />} busy={download.isPending} onClick={() => download.mutate()}>
            {t.files.download}
          </Button>
        </div>
        <ErrorNotice error={download.error} />
        {other ? (
          <Changes older={at(Math.min(version, other))} newer={at(Math.max(version, other))} />
        ) : (
          <Shown file={at(version)} />
        )}
      </div>
    </Dialog>
  );
}
