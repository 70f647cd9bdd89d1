// Agent frameworks download tokenizers and send traces unasked. Once this is imported, their `fetch` cannot.
const { fetch } = globalThis;

globalThis.fetch = async (input, init) => {
  const { protocol, hostname } = new URL(input instanceof Request ? input.url : input);
  const isInMemory = protocol === 'data:' || protocol === 'blob:';
  if (!isInMemory && hostname !== '127.0.0.1') throw new Error(`A test must not reach ${hostname}.`);
  return fetch(input, init);
};
