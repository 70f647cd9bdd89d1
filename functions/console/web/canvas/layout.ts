import { Graph, layout } from '@dagrejs/dagre';
import type { Edge, Node, Viewport } from '@xyflow/react';
import type { AgentTree, Attachment } from '../../../../shared/client/index.ts';

const ROOT = { width: 300, height: 84 };
export const CARD = { width: 336, height: 248 };
export const GAP = { x: 28, y: 52 };

/** Agents that are attached many times over could unfold to millions of cards. */
const MOST_CARDS = 150;

/** Below this a card's text is too small to read, so a large hierarchy opens at its top rather than whole. */
const LEAST_ZOOM = 0.8;
export const MARGIN = 24;

/** `path` holds the attachments from the root down to the card's own, each as `keyOf` names it. */
export type CardNode = Node<{ attachment?: string; path: string[] }>;

/** `wrapped`: its card is not in the first row under its parent, so it has to pass the cards above. */
export type CardEdge = Edge<{ attachment?: string; wrapped: boolean }>;

export function keyOf({ parent, id }: Attachment): string {
  return `${parent}/${id}`;
}

interface Card {
  id: string;
  agent: string;
  path: string[];
  below: Card[];
}

/** A card is an attachment, as the switch is. An agent attached twice shows its sub-agents twice, while there is room. */
function unfold({ root, attachments }: AgentTree): Card[] {
  const cards: Card[] = [{ id: 'card 0', agent: root, path: [], below: [] }];
  const unfolded = new Set<string>();
  for (const card of cards) {
    if (unfolded.has(card.agent) && cards.length >= MOST_CARDS) continue;
    unfolded.add(card.agent);
    for (const attachment of attachments.filter(({ parent }) => parent === card.agent)) {
      const path = [...card.path, keyOf(attachment)];
      const next = { id: `card ${cards.length}`, agent: attachment.target, path, below: [] };
      card.below.push(next);
      cards.push(next);
    }
  }
  return cards;
}

/** What is placed as one: a card, or many siblings with nothing under them, which would make too long a row. */
interface Block {
  cards: Card[];
  columns: number;
}

function blocksUnder({ below }: Card): Block[] {
  const leaves = below.filter((card) => card.below.length === 0);
  const wrapped = leaves.length > 3 ? leaves : [];
  const single = below.filter((card) => !wrapped.includes(card)).map((card) => ({ cards: [card], columns: 1 }));
  const columns = Math.max(3, Math.floor(Math.sqrt(wrapped.length)));
  return wrapped.length > 0 ? [...single, { cards: wrapped, columns }] : single;
}

export function arrange(tree: AgentTree): { nodes: CardNode[]; edges: CardEdge[] } {
  const cards = unfold(tree);
  const graph = new Graph().setGraph({ nodesep: GAP.x, ranksep: GAP.y });
  graph.setNode('card 0', { ...ROOT });
  const under = cards.flatMap((card) => blocksUnder(card).map((block) => ({ ...block, source: card.id })));
  const nameOf = (block: Block): string => block.cards[0]?.id ?? '';
  const widthOf = ({ columns }: Block): number => columns * (CARD.width + GAP.x) - GAP.x;
  // Dagre draws siblings from right to left.
  for (const block of under.toReversed()) {
    // Each further row of a block takes a rank of its own, where nothing else may stand.
    let above = block.source;
    for (let row = 0; row < block.cards.length / block.columns; row++) {
      const name = row === 0 ? nameOf(block) : `${nameOf(block)} row ${row}`;
      graph.setNode(name, { width: widthOf(block), height: CARD.height }).setEdge(above, name, {});
      above = name;
    }
  }
  layout(graph);

  const root = graph.node('card 0');
  const position = { x: root.x - ROOT.width / 2, y: root.y - ROOT.height / 2 };
  const nodes: CardNode[] = [{ id: 'card 0', type: 'root', position, ...ROOT, data: { path: [] } }];
  const edges: CardEdge[] = [];
  for (const block of under) {
    const { x, y } = graph.node(nameOf(block));
    for (const [index, { id, path }] of block.cards.entries()) {
      const [row, column] = [Math.floor(index / block.columns), index % block.columns];
      const position = {
        x: x - widthOf(block) / 2 + column * (CARD.width + GAP.x),
        y: y - CARD.height / 2 + row * (CARD.height + GAP.y),
      };
      const attachment = path.at(-1);
      nodes.push({ id, type: 'attachment', position, ...CARD, data: { attachment, path } });
      edges.push({ id: `to ${id}`, source: block.source, target: id, data: { attachment, wrapped: row > 0 } });
    }
  }
  return { nodes, edges };
}

/** Where a canvas of this size opens: on all of the nodes if they can then be read, else on the root. */
export function opening(nodes: CardNode[], view: { width: number; height: number }): Viewport {
  const width = Math.max(...nodes.map((node) => node.position.x + (node.width ?? 0)));
  const height = Math.max(...nodes.map((node) => node.position.y + (node.height ?? 0)));
  const whole = Math.min((view.width - 2 * MARGIN) / width, (view.height - 2 * MARGIN) / height);
  const zoom = Math.min(1, Math.max(LEAST_ZOOM, whole));
  const middle = width * zoom <= view.width ? width / 2 : (nodes[0]?.position.x ?? 0) + ROOT.width / 2;
  return { zoom, x: view.width / 2 - middle * zoom, y: Math.max(MARGIN, (view.height - height * zoom) / 2) };
}
