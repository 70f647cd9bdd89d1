import type { APIGatewayProxyEvent, APIGatewayProxyResult } from 'aws-lambda';
import * as z from 'zod';
import type { GatewayRoute } from '../gateway.ts';
import { companyDetails, searchCompanies } from './companies.ts';
import { draw } from './drawing.ts';

export const EXAMPLES_PATH = '/examples';

function route<Input>(name: string, input: z.ZodType<Input>, answer: (input: Input) => string | object): GatewayRoute {
  const buffered = async ({ body, isBase64Encoded }: APIGatewayProxyEvent): Promise<APIGatewayProxyResult> => {
    try {
      const json = Buffer.from(body ?? '', isBase64Encoded ? 'base64' : 'utf8').toString();
      const answered = answer(input.parse(JSON.parse(json)));
      const [type, text] =
        typeof answered === 'string' ? ['text/plain', answered] : ['application/json', JSON.stringify(answered)];
      return { statusCode: 200, headers: { 'Content-Type': type }, body: text };
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : 'Send one JSON object.';
      return { statusCode: 400, headers: { 'Content-Type': 'text/plain' }, body: cause };
    }
  };
  return { method: 'POST', path: `${EXAMPLES_PATH}/${name}`, integration: { name: 'examples', buffered } };
}

/** The examples' tools and their endpoint agent: what would be a user's own HTTP services. */
export const EXAMPLE_ROUTES: GatewayRoute[] = [
  route('search', z.object({ query: z.string() }), ({ query }) => searchCompanies(query)),
  route('details', z.object({ names: z.string() }), ({ names }) => companyDetails(names)),
  route(
    'refund',
    z.object({ order: z.string() }),
    ({ order }) => `Order ${order} is refunded (fictional: no money moved).`,
  ),
  route('draw', z.object({ prompt: z.string(), history: z.array(z.unknown()) }), ({ prompt, history }) => ({
    output: `Drew picture.svg. Earlier prompts that I was sent: ${history.length}.`,
    deliverables: [
      { name: 'picture.svg', mediaType: 'image/svg+xml', data: Buffer.from(draw(prompt)).toString('base64') },
    ],
  })),
];
