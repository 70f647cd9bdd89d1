import type { AgentInput, AttachmentInput, ToolInput } from '../../../shared/client/index.ts';

type HttpTool = Extract<ToolInput, { type: 'http' }>;

function oneText(field: string): Record<string, unknown> {
  return { type: 'object', properties: { [field]: { type: 'string' } }, required: [field] };
}

/** `base` is the URL that the examples' own services are under. */
export function exampleAgents(base: string): Record<string, AgentInput> {
  const tool = (name: string, path: string, description: string, field: string): HttpTool => ({
    type: 'http',
    name,
    description,
    url: `${base}/${path}`,
    inputSchema: oneText(field),
  });
  return {
    planner: {
      name: 'Planner',
      instructions:
        'You coordinate a small team. Hand each task to the sub-agent that suits it, and report its answer briefly.',
    },
    researcher: {
      name: 'Researcher',
      instructions:
        'You study markets in a register of fictional companies. Never repeat a search whose result you have.',
      tools: [
        tool('search_companies', 'search', 'Find fictional companies by their trade.', 'query'),
        tool('company_details', 'details', 'Get the directors and figures of companies, named in one text.', 'names'),
      ],
    },
    writer: {
      name: 'Writer',
      instructions:
        'You write short project briefs. Keep the brief in brief.md, and make each change with a single edit.',
      tools: [{ type: 'deliverables' }],
    },
    illustrator: { name: 'Illustrator', endpoint: { url: `${base}/draw` } },
    support: {
      name: 'Support desk',
      instructions:
        'You answer the customers of a fictional shop. Hand every refund to the clerk, and report the outcome.',
    },
    clerk: {
      name: 'Refund clerk',
      instructions:
        'You refund orders. If you do not know the order number, ask the customer with ask_customer. Then call refund_order once.',
      tools: [
        {
          type: 'client',
          name: 'ask_customer',
          description: 'Ask the customer a question, and wait for the answer.',
          inputSchema: oneText('question'),
        },
        { ...tool('refund_order', 'refund', 'Refund an order in full, by its number.', 'order'), approval: true },
      ],
    },
    hello: { name: 'Hello', instructions: 'Pass what you are told to the sub-agent that the user names.' },
    listener: { name: 'Listener', instructions: 'Answer in one sentence, from this conversation alone.' },
  };
}

/** By parent, then by id. */
export const EXAMPLE_ATTACHMENTS: Record<string, Record<string, AttachmentInput>> = {
  planner: {
    research: {
      target: 'researcher',
      name: 'Market study',
      description: 'To find companies, their directors and their figures.',
      sessionMode: 'shared',
    },
    drafting: {
      target: 'writer',
      name: 'Drafting',
      description: 'To write or change the project brief.',
      sessionMode: 'shared',
    },
    images: { target: 'illustrator', name: 'Images', description: 'To draw a picture.', sessionMode: 'isolated' },
  },
  support: {
    refunds: {
      target: 'clerk',
      name: 'Refunds',
      description: 'To refund an order. The clerk asks the customer for whatever is missing.',
      sessionMode: 'shared',
    },
  },
  hello: {
    shared: {
      target: 'listener',
      name: 'Shared listener',
      description: 'To talk to a listener who remembers.',
      sessionMode: 'shared',
    },
    isolated: {
      target: 'listener',
      name: 'Isolated listener',
      description: 'To talk to a listener who forgets.',
      sessionMode: 'isolated',
    },
  },
};
