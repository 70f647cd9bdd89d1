import { type Readable, Transform } from 'node:stream';

/**
 * Passes on an event stream for as long as `check` resolves, and then ends it, so that its client connects again and is
 * told why. It checks before each chunk, so a quiet stream ends at its next keep-alive.
 */
export function revocable(events: Readable, check: () => Promise<unknown>): Readable {
  const passed = new Transform({
    highWaterMark: 1,
    transform(chunk, _, done): void {
      check().then(
        () => done(null, chunk),
        () => {
          events.destroy();
          this.push(null);
        },
      );
    },
  });
  events.on('error', (error) => passed.destroy(error));
  return events.pipe(passed).on('close', () => events.destroy());
}
