import type { Services } from '../../../shared/runtime/services.ts';

/**
 * Hides a message from other workers for a short time, again and again while `work` lasts. A worker that dies then
 * blocks its session for one lease, and not for the queue's own timeout.
 */
export async function withLease(
  { deployment, settings, log }: Services,
  receiptHandle: string,
  work: () => Promise<void>,
): Promise<void> {
  const renew = (): Promise<void> => deployment.lease(receiptHandle, settings.leaseSeconds);
  await renew();
  const timer = setInterval(
    () => renew().catch((error) => log.warn('lease not renewed', { error })),
    (settings.leaseSeconds * 1000) / 3,
  );
  await work().finally(() => clearInterval(timer));
}
