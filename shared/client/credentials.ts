import { SubthreadError } from './error.ts';

/** A key, or a function that fetches one. */
export type KeySource = string | (() => string | Promise<string>);

/** Holds a client's key. One that comes from a function is fetched at the first request, and again once it is refused. */
export class Credentials {
  readonly #source?: KeySource;
  #fetched?: Promise<string>;

  constructor(source: KeySource | undefined) {
    this.#source = source;
  }

  /** A request that is refused for its key has done nothing, so any may be sent again. */
  async use<Result>(send: (key: string | undefined) => Promise<Result>, mayRenew = true): Promise<Result> {
    const source = this.#source;
    if (typeof source !== 'function') return send(source);
    this.#fetched ??= Promise.resolve().then(source);
    const used = this.#fetched;
    // Requests that fail together share one renewal.
    const forget = (): void => {
      if (this.#fetched === used) this.#fetched = undefined;
    };
    const key = await used.catch((error) => {
      forget();
      throw error;
    });
    try {
      return await send(key);
    } catch (error) {
      if (!(error instanceof SubthreadError && error.status === 401 && mayRenew)) throw error;
      forget();
      return this.use(send, false);
    }
  }
}
