// Serves one function's bundle over HTTP. It is plain JavaScript, since stripping types would add to the memory measured.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

let streams = false;
globalThis.awslambda = {
  streamifyResponse(handler) {
    streams = true;
    return handler;
  },
  HttpResponseStream: {
    from: (response, head) => response.setHeader('head', encodeURIComponent(JSON.stringify(head))),
  },
};
const { handler } = await import(process.argv[2]);
const context = { awsRequestId: 'request', getRemainingTimeInMillis: () => 270_000 };

const server = createServer(async (request, response) => {
  const event = await json(request);
  if (streams) await handler(event, Object.assign(response, { setContentType() {} }), context);
  else response.end(JSON.stringify(await handler(event, context)));
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
