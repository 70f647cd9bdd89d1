import type { MCPClient } from '@ai-sdk/mcp';
import { isJsonObject } from '../../../../shared/contract/json.ts';
import { isBlank } from '../../../../shared/contract/text.ts';
import { isDeeperThan } from '../../../../shared/contract/validate.ts';
import type { ToolSpec } from '../../../../shared/session/context.ts';
import { MOST_TOOLS, quoted } from '../tool.ts';
import { type Hide, hideInJson } from './hiding.ts';
import { currentExchange, type Exchange, type JsonObject } from './mcp-fetch.ts';

const MOST_PAGES = 200;
const MOST_SCHEMA_DEPTH = 64;

export interface Listing {
  /** In the server's order, under the server's own names. */
  specs: ToolSpec[];
  /** What was left out or mended, each as a clause about the server. */
  faults: string[];
}

interface ListOptions {
  allow?: string[];
  hide: Hide;
}

function isWords(value: unknown): value is string {
  return typeof value === 'string' && !isBlank(value);
}

function whyUncallable({ inputSchema, execution }: JsonObject): string | undefined {
  if (isJsonObject(execution) && execution.taskSupport === 'required') return 'it runs only as an MCP task';
  const schema = inputSchema ?? {};
  if (!isJsonObject(schema) || ![schema.type ?? 'object'].flat().includes('object')) {
    return 'its inputSchema does not describe an object';
  }
  return isDeeperThan(schema, MOST_SCHEMA_DEPTH) ? 'its inputSchema is nested too deeply' : undefined;
}

/** Adds one item of the server's list. A bad one costs only itself. */
function addTool({ specs, faults }: Listing, item: unknown, allow: string[] | undefined): void {
  const tool = isJsonObject(item) ? item : {};
  const { name, description = '', title, inputSchema } = tool;
  if (allow && !allow.includes(name as string)) return;
  if (!isWords(name)) return void faults.push('lists a tool with no name, which was not offered');
  if (specs.some((spec) => spec.name === name)) {
    return void faults.push(`lists ${quoted(name)} twice, and only the first was offered`);
  }
  const why = whyUncallable(tool);
  if (why) return void faults.push(`lists ${quoted(name)}, which was not offered: ${why}`);
  if (typeof description !== 'string') faults.push(`gives ${quoted(name)} a description that is not text`);
  if (!inputSchema) faults.push(`gives ${quoted(name)} no inputSchema, so its input is not checked`);
  specs.push({
    name,
    description: [description, title].find(isWords) ?? name,
    inputSchema: (inputSchema as JsonObject) ?? {},
  });
}

/** Adds one page of the list, and returns the cursor of the next. */
async function addPage(
  client: MCPClient,
  exchange: Exchange,
  listing: Listing,
  { allow, hide }: ListOptions,
  cursor?: string,
): Promise<string | undefined> {
  const { specs, faults } = listing;
  const before = specs.length;
  const intercept = ({ tools, nextCursor }: JsonObject): JsonObject => {
    if (!Array.isArray(tools)) throw new Error('its list of tools is not a list');
    // One more than can be offered shows that there were too many.
    for (const item of tools) if (specs.length <= MOST_TOOLS) addTool(listing, hideInJson(hide, item), allow);
    // The client reads in a schema which arguments must also be sent as headers.
    const shown = specs.slice(before).map(({ name, inputSchema }) => ({
      name,
      inputSchema: { properties: isJsonObject(inputSchema.properties) ? inputSchema.properties : undefined },
    }));
    return { tools: shown, nextCursor: isWords(nextCursor) ? nextCursor : undefined };
  };
  const page = await currentExchange.run({ ...exchange, intercept }, () =>
    client.listTools({ params: { cursor }, options: { signal: exchange.signal } }),
  );
  for (const spec of specs.splice(before)) {
    if (page.tools.some(({ name }) => name === spec.name)) specs.push(spec);
    else faults.push(`lists ${quoted(spec.name)}, which was not offered: its x-mcp-header is not valid`);
  }
  return page.nextCursor;
}

/** Throws only if not even the first page can be read. */
export async function listTools(client: MCPClient, exchange: Exchange, options: ListOptions): Promise<Listing> {
  const listing: Listing = { specs: [], faults: [] };
  const { specs, faults } = listing;
  const seen = new Set<string>();
  let cursor = await addPage(client, exchange, listing, options);
  while (cursor && specs.length <= MOST_TOOLS && !seen.has(cursor) && seen.size < MOST_PAGES) {
    seen.add(cursor);
    const failed = cursor;
    cursor = await addPage(client, exchange, listing, options, cursor).catch(() => failed);
  }
  if (specs.splice(MOST_TOOLS).length > 0) {
    faults.unshift(`has over ${MOST_TOOLS} tools, and the rest were not offered; choose some with "allow"`);
  } else if (cursor) {
    faults.unshift('did not give the end of its list, so some of its tools may be missing');
  }
  const absent = options.allow?.filter((name) => !specs.some((spec) => spec.name === name)) ?? [];
  if (absent.length > 0) faults.push(`offers no ${absent.map(quoted).join(', ')}, though "allow" asks for that`);
  return listing;
}
