/** `crypto.randomUUID` is missing from a page that is served over plain HTTP. */
export function randomId(): string {
  return [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join('');
}
