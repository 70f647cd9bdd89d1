/** What a person says to an orchestrator, and the lines that make `offline/echo` do what a model would decide to. */
export interface Line {
  say: string;
  script: string;
}

export interface Scene {
  thread: string;
  title: string;
  /** The orchestrator. */
  agent: string;
  attachment: string;
  lines: Line[];
}

/** A line that the orchestrator passes on, with a call for the sub-agent to make. */
function pass(attachment: string, say: string, call?: string): Line {
  const prompt = call ? `${say}\n/call ${call}` : say;
  return { say, script: `/call ${attachment} ${prompt.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}` };
}

function edit(find: string, replace: string): string {
  return `edit_deliverable ${JSON.stringify({ name: 'brief.md', find, replace })}`;
}

const BRIEF = { name: 'brief.md', content: '# New website\n\n- Launch: March\n- Budget: 40,000\n' };

export const SCENES: Scene[] = [
  {
    thread: 'market-study',
    title: 'Market study (shared)',
    agent: 'planner',
    attachment: 'research',
    lines: [
      pass('research', 'Find the companies that make robots.', 'search_companies robots'),
      pass('research', 'Who directs them, and what are their figures?', 'company_details {{last search_companies}}'),
    ],
  },
  {
    thread: 'drafting',
    title: 'Drafting (shared)',
    agent: 'planner',
    attachment: 'drafting',
    lines: [
      pass(
        'drafting',
        'Write a brief for a new website: launch in March, budget 40,000.',
        `write_deliverable ${JSON.stringify(BRIEF)}`,
      ),
      pass('drafting', 'Move the launch to May.', edit('March', 'May')),
      pass('drafting', 'Raise the budget to 55,000.', edit('40,000', '55,000')),
    ],
  },
  {
    thread: 'images',
    title: 'Images (isolated)',
    agent: 'planner',
    attachment: 'images',
    lines: [pass('images', 'Draw a lighthouse at dusk.'), pass('images', 'Draw a harbour in the rain.')],
  },
  {
    thread: 'support-desk',
    title: 'Support desk (a question and an approval)',
    agent: 'support',
    attachment: 'refunds',
    lines: [
      pass(
        'refunds',
        'My kettle arrived broken, and I would like my money back.',
        'ask_customer What is your order number?\n/then\n/call refund_order {{last ask_customer}}',
      ),
    ],
  },
];

/** What the support desk's customer answers. */
export const ORDER_NUMBER = 'A-7731';

export function promptOf({ say, script }: Line, { offline }: { offline: boolean }): string {
  return offline ? `${say}\n${script}` : say;
}
