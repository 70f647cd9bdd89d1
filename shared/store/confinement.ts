/**
 * What the store is narrowed to for a request with an owner key. Handlers get no other store, so none can find another
 * owner's thread, and the views filter whatever they read from it.
 */
export interface Confinement {
  owner: string;
  /** Whether the key may see reasoning, tools' inputs and results, and what sub-agents are told. */
  traces: boolean;
  /** When the key was made. */
  since: number;
}
