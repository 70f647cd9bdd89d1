import { expect, test } from 'vitest';
import { arrange, opening } from '../../functions/console/web/canvas/layout.ts';

/** A chain of agents, each attached twice to the one before. */
function doubled(levels: number) {
  const attachments = Array.from({ length: levels }, (_, level) =>
    ['left', 'right'].map((id) => ({ id, parent: `a${level}`, target: `a${level + 1}` })),
  ).flat();
  return arrange({ root: 'a0', agents: [], attachments } as Parameters<typeof arrange>[0]);
}

test('an agent that is attached twice shows its sub-agents under each card, and no two cards overlap', () => {
  const { nodes, edges } = doubled(2);
  expect(nodes.filter(({ data }) => data.attachment === 'a1/left')).toHaveLength(2);
  expect(edges).toHaveLength(6);
  for (const [index, { position, width }] of nodes.entries()) {
    const beside = nodes.slice(index + 1).filter((other) => other.position.y === position.y);
    for (const other of beside) expect(Math.abs(other.position.x - position.x)).toBeGreaterThan(width);
  }
});

test('a hierarchy that would unfold to millions of cards stays small, and still shows every attachment', () => {
  const { nodes } = doubled(24);
  expect(nodes.length).toBeLessThan(250);
  expect(new Set(nodes.flatMap(({ data }) => data.attachment ?? [])).size).toBe(48);
});

test('many sub-agents stand in rows that overlap nothing, and open large enough to read', () => {
  const under = (parent: string, count: number) =>
    Array.from({ length: count }, (_, index) => ({ id: `s${index}`, parent, target: `${parent}-${index}` }));
  const eight = arrange({ root: 'a', agents: [], attachments: under('a', 8) }).nodes;
  const view = { width: 1008, height: 570 };
  const { x, zoom } = opening(eight, view);
  expect(zoom).toBeGreaterThanOrEqual(0.8);
  for (const { position, width } of eight) {
    expect(x + position.x * zoom).toBeGreaterThan(0);
    expect(x + (position.x + width) * zoom).toBeLessThan(view.width);
  }

  const attachments = [...under('a', 12), ...under('a-0', 7), ...under('a-5', 2), ...under('a-5-1', 20)];
  const { nodes } = arrange({ root: 'a', agents: [], attachments });
  const overlap = (a, b) =>
    Math.abs(a.position.x - b.position.x) < a.width && Math.abs(a.position.y - b.position.y) < a.height;
  expect(nodes.filter((one, index) => nodes.slice(index + 1).some((other) => overlap(one, other)))).toEqual([]);
});
