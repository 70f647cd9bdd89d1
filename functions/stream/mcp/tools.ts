import type { Tool } from '@modelcontextprotocol/server';
import { SUB_AGENT_NOTE } from '../../../shared/contract/sub-agent-note.ts';
import type { StoredAttachment } from '../../../shared/store/records.ts';

const text = (description: string): { type: string; description: string } => ({ type: 'string', description });

// Hosts hand these schemas to their model's provider, and some providers refuse unions and patterns.
const ARGUMENTS = {
  prompt: text('The task or message for the sub-agent.'),
  files: {
    type: 'array',
    description: 'Deliverables of earlier results, or new files.',
    items: {
      type: 'object',
      properties: {
        name: text("The file's name."),
        session: text('For a deliverable: its session.'),
        version: { type: 'integer', description: 'For a deliverable: its version, if not the latest.' },
        mediaType: text('For a new file: its media type.'),
        data: text('For a new file: its bytes in base64.'),
      },
      required: ['name'],
    },
  },
};
const THREAD = text(
  'The thread handle from an earlier result in this conversation. Leave it out in the first call only.',
);

/** No attachment's id has a capital letter. */
export function resultToolOf(attachments: StoredAttachment[]): string {
  return attachments.some(({ id }) => id === 'get_result') ? 'getResult' : 'get_result';
}

/** The model is shown `thread` only if its program has not `bound` it to one. */
export function toolsOf(attachments: StoredAttachment[], { bound }: { bound: boolean }): Tool[] {
  const properties = bound ? ARGUMENTS : { ...ARGUMENTS, thread: THREAD };
  return [
    ...attachments.map(
      ({ id, name, description, sessionMode }): Tool => ({
        name: id,
        title: name,
        description: `${description}\n\n${SUB_AGENT_NOTE[sessionMode]}`,
        inputSchema: { type: 'object', properties, required: ['prompt'] },
      }),
    ),
    {
      name: resultToolOf(attachments),
      description: 'Waits for a call that returned a handle instead of its result.',
      inputSchema: {
        type: 'object',
        properties: { handle: text('The handle that the unfinished call returned.') },
        required: ['handle'],
      },
      annotations: { readOnlyHint: true },
    },
  ];
}
