/** One life of a thread. `inner` is random, so a thread that is deleted and used again is another. */
export interface ThreadRef {
  workspace: string;
  id: string;
  inner: string;
}
