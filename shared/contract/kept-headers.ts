/** Header values are never shown, so an edit that leaves `headers` out must be matched with what is stored. */

/** A tool or an endpoint that has a URL. */
interface Remote {
  type?: string;
  name?: string;
  url: string;
}

export interface EditedRemote extends Remote {
  headers?: Record<string, string>;
  /** As the caller read it. It says which headers the caller expects to be there after the edit. */
  headerNames?: unknown;
}

export interface StoredRemote extends Remote {
  headerNames: string[];
}

/** `from` is the stored one whose headers are kept, if any. A `fault` is the cause and the remedy. */
export type KeptHeaders<Stored> = { from?: Stored; fault?: string };

type Match = (edited: EditedRemote, stored: StoredRemote) => boolean;

const sameOrigin: Match = (a, b) => new URL(a.url).origin === new URL(b.url).origin;

function missingFrom({ headerNames }: EditedRemote, stored: StoredRemote | undefined): string[] {
  const held = stored?.headerNames.map((name) => name.toLowerCase()) ?? [];
  return (Array.isArray(headerNames) ? headerNames : [])
    .map(String)
    .filter((name) => !held.includes(name.toLowerCase()));
}

function expectsHeaders({ headerNames }: EditedRemote): boolean {
  return Array.isArray(headerNames) && headerNames.length > 0;
}

/** From the surest sign that an edited tool is a stored one to the least sure. An MCP server is named by its URL. */
const MATCHES: Match[] = [
  (a, b) => a.type === b.type && (a.type === 'mcp' ? a.url === b.url : a.name === b.name),
  (a, b) => a.type === b.type && a.url === b.url,
  (a, b) => sameOrigin(a, b) && expectsHeaders(a) && missingFrom(a, b).length === 0,
  (a, b) => a.type === 'mcp' && b.type === 'mcp' && sameOrigin(a, b),
];

/** A guess between two could send a credential to the wrong tool, so only a sole candidate is paired. */
function pair<Stored extends StoredRemote>(edits: EditedRemote[], stored: Stored[]): Map<EditedRemote, Stored> {
  const pairs = new Map<EditedRemote, Stored>();
  for (const matches of MATCHES) {
    const taken = [...pairs.values()];
    const unpaired = edits.filter((edit) => !pairs.has(edit));
    for (const edit of unpaired) {
      const [only, other] = stored.filter((candidate) => !taken.includes(candidate) && matches(edit, candidate));
      if (only && !other && !unpaired.some((rival) => rival !== edit && matches(rival, only))) pairs.set(edit, only);
    }
  }
  return pairs;
}

/**
 * Tells, for each of `edits`, what becomes of its stored headers. They are kept, or replaced by those that it sends, or the
 * edit is refused: they never go unasked, and never follow a URL to another origin.
 */
export function keptHeaders<Stored extends StoredRemote>(
  edits: EditedRemote[],
  stored: Stored[],
): (edit: EditedRemote) => KeptHeaders<Stored> {
  const pairs = pair(edits, stored);
  const dropped = stored.filter((tool) => tool.headerNames.length > 0 && ![...pairs.values()].includes(tool));
  const refuse = (cause: string): { fault: string } => ({ fault: `${cause}; send the headers again, or {} for none.` });

  return (edit) => {
    if (edit.headers) return {};
    const before = pairs.get(edit);
    const from = before?.headerNames.length ? before : undefined;
    if (from && !sameOrigin(edit, from)) return refuse("the URL's origin has changed");
    const missing = missingFrom(edit, from);
    if (missing.length > 0) {
      return refuse(
        `"headerNames" lists ${missing.slice(0, 5).join(', ').slice(0, 200)}, but no such header is stored for it`,
      );
    }
    if (before || Array.isArray(edit.headerNames)) return { from };
    // It may be a new tool, or a stored one whose name and URL have both changed.
    const like = dropped.find((tool) => sameOrigin(edit, tool) || (edit.type === 'mcp' && tool.type === 'mcp'));
    return like ? refuse(`it may replace "${like.name ?? like.url}", which has headers`) : {};
  };
}
