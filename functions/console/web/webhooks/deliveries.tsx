import { useInfiniteQuery, useQueryClient } from '@tanstack/react-query';
import { CircleCheck, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Delivery } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { linkTo } from '../app/place.ts';
import { ignoreGone } from '../forms/errors.ts';
import { useSubmit } from '../forms/submit.ts';
import { Button } from '../ui/button.tsx';
import { keepFocus } from '../ui/focus.ts';
import { Loaded } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';

const PAGE_ITEMS = 10;
const REFRESH_MS = { sending: 1_000, idle: 30_000 };

/** Sending it again has set its count back, and the outcome is not in yet. */
function isSending({ attempts }: Delivery): boolean {
  return attempts === 0;
}

function DeliveryRow({ webhook, delivery }: { webhook: string; delivery: Delivery }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  const { id, type, thread, run, status, responseStatus, error, attempts, lastAttemptAt, nextAttemptAt } = delivery;
  const resending = useSubmit({
    name: `resend ${id}`,
    title: t.webhooks.resend,
    toasts: true,
    async send() {
      await ignoreGone(client.webhooks.resend(webhook, id));
      await queries.invalidateQueries({ queryKey: ['deliveries', webhook] });
    },
    done() {
      toast(t.webhooks.resent);
      keepFocus();
    },
  });
  const times = [
    t.webhooks.attempts(attempts, t.format.when(lastAttemptAt)),
    nextAttemptAt && t.webhooks.next(t.format.when(nextAttemptAt)),
  ];
  return (
    <li className="row wrap">
      <div className="grow">
        <div className="row wrap">
          <span className="badge" data-tone={status === 'failed' ? 'danger' : 'warning'}>
            {t.webhooks.statuses[status] ?? status}
          </span>
          <span>{responseStatus ? t.webhooks.answered(responseStatus) : t.webhooks.unanswered}</span>
        </div>
        <p className="faint">
          <a className="link" href={linkTo({ section: 'threads', thread, run })}>
            {type} · {thread}
          </a>
          {' · '}
          {isSending(delivery) ? t.webhooks.sending : times.filter(Boolean).join(' · ')}
        </p>
        {!responseStatus && (
          <code className="faint" lang="en">
            {error}
          </code>
        )}
      </div>
      <Button small icon={<RotateCw />} busy={resending.busy} onClick={() => resending.submit()}>
        {t.webhooks.resend}
      </Button>
    </li>
  );
}

/** The events that a webhook has not accepted, newest first. */
export function Deliveries({ webhook }: { webhook: string }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const query = useInfiniteQuery({
    queryKey: ['deliveries', webhook],
    queryFn: ({ pageParam, signal }) =>
      client.webhooks.deliveries(webhook, { limit: PAGE_ITEMS, signal }).page(pageParam),
    initialPageParam: null as string | null,
    getNextPageParam: ({ next }) => next,
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ items }) => items.some(isSending)) ? REFRESH_MS.sending : REFRESH_MS.idle,
  });
  const list = (deliveries: Delivery[]): ReactNode =>
    deliveries.length === 0 && !query.hasNextPage ? (
      <p className="row faint all-well">
        <CircleCheck />
        {t.webhooks.noFailures}
      </p>
    ) : (
      <>
        <h3 className="faint">{t.webhooks.failures}</h3>
        <ul className="rows">
          {deliveries.map((delivery) => (
            <DeliveryRow key={delivery.id} webhook={webhook} delivery={delivery} />
          ))}
        </ul>
        {query.hasNextPage && (
          <Button small busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            {t.common.earlier}
          </Button>
        )}
      </>
    );
  return (
    <div className="deliveries">
      <Loaded query={query}>{({ pages }) => list(pages.flatMap(({ items }) => items))}</Loaded>
    </div>
  );
}
