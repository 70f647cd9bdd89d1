import { type ReactNode, Suspense } from 'react';
import { usePlace } from '../app/place.ts';
import { Loading } from './states.tsx';

interface Props {
  title: string;
  lead?: ReactNode;
  /** Stands before the title. */
  emblem?: ReactNode;
  actions?: ReactNode;
  menu?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, emblem, actions, menu, children }: Props): ReactNode {
  const { tab } = usePlace();
  return (
    <>
      <title>{`${title} · Subthread`}</title>
      <div className="page-head">
        <div className="page-title">
          {emblem}
          <div className="grow">
            <h1 className="clip" tabIndex={-1}>
              {title}
            </h1>
            <div className="muted page-lead">{lead}</div>
          </div>
          <div className="row">{actions}</div>
        </div>
        {menu}
      </div>
      {/* Each tab starts at its own top. */}
      <div key={tab} className="page-body">
        <Suspense fallback={<Loading />}>{children}</Suspense>
      </div>
    </>
  );
}

export function Heading({ title, lead, children }: { title: string; lead: string; children?: ReactNode }): ReactNode {
  return (
    <div className="heading">
      <div className="grow">
        <h2>{title}</h2>
        <p className="muted">{lead}</p>
      </div>
      {children}
    </div>
  );
}
