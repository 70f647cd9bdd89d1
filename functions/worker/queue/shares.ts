import type { Services } from '../../../shared/runtime/services.ts';

/** A workspace may hold this many places for each that it leaves free. One alone therefore gets seven in eight. */
const HELD_FOR_EACH_FREE = 7;
/** How long it is believed that there is only one workspace, or that there are several. */
const BELIEVED_MS = 5_000;

/**
 * Shares out an invocation's places among workspaces. The fuller the invocation, the fewer each may hold, so several
 * busy ones also leave room. One that holds none may always take a free place.
 */
export class Shares {
  readonly #services: Services;
  #areSeveral = true;
  #knownUntil = 0;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Whether a workspace that holds `held` places may take one of the `free`. */
  allow({ held, free }: { held: number; free: number }): boolean {
    if (free <= 0) return false;
    if (held === 0 || held + 1 <= HELD_FOR_EACH_FREE * (free - 1)) return true;
    return !this.#areSeveral && performance.now() < this.#knownUntil;
  }

  /** Finds out whether there is any other workspace to leave room for. Call it when one was refused a free place. */
  async refresh(): Promise<void> {
    if (performance.now() < this.#knownUntil) return;
    const { deployment, log } = this.#services;
    this.#areSeveral = await deployment.workspaces.areSeveral().catch((error) => {
      log.warn('workspaces not counted', { error });
      return true;
    });
    this.#knownUntil = performance.now() + BELIEVED_MS;
  }
}
