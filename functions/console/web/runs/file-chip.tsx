import { FileText, ImageIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useWords } from '../words/index.ts';
import { IMAGE, type StoredFile, useImageLink } from './file-content.ts';
import { FilePreview } from './file-preview.tsx';
import { useRun } from './thread-runs.ts';

function Thumbnail({ file }: { file: StoredFile }): ReactNode {
  const { data, isStale, refetch } = useImageLink(file);
  const [broken, setBroken] = useState<string>();
  const url = data?.url;
  // A picture is fetched when it comes into view, and its link may have expired by then.
  const failed = (): unknown => (isStale ? refetch() : setBroken(url));
  return (
    <span className="emblem thumbnail">
      {url && url !== broken ? <img src={url} alt="" loading="lazy" onError={failed} /> : <ImageIcon />}
    </span>
  );
}

/** A file's name, which opens it. */
export function FileChip({ file: given }: { file: StoredFile }): ReactNode {
  const t = useWords();
  const writer = useRun(given.session && given.run);
  const file = given.session === undefined ? given : { ...given, rewound: writer?.rewound };
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="file row" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {IMAGE.test(file.mediaType) ? (
          <Thumbnail file={file} />
        ) : (
          <span className="emblem">
            <FileText />
          </span>
        )}
        <span className="grow">
          <strong className="clip">{file.name}</strong>
          <span className="faint clip">
            {file.version && `${t.files.numbered(file.version)} · `}
            {t.format.size(file.size)}
          </span>
        </span>
      </button>
      {open && <FilePreview file={file} onClose={() => setOpen(false)} />}
    </>
  );
}
