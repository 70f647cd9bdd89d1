import '@xyflow/react/base.css';
import {
  Background,
  BaseEdge,
  type EdgeProps,
  getSmoothStepPath,
  Handle,
  type NodeProps,
  Panel,
  Position,
  ReactFlow,
  useReactFlow,
} from '@xyflow/react';
import { Maximize, ZoomIn, ZoomOut } from 'lucide-react';
import { createContext, type FocusEvent, type ReactNode, use, useState } from 'react';
import { ModelBadge } from '../agents/model-badge.tsx';
import { Avatar } from '../ui/avatar.tsx';
import { Button } from '../ui/button.tsx';
import { useWords } from '../words/index.ts';
import { AttachmentCard, type Hierarchy } from './attachment-card.tsx';
import { arrange, CARD, type CardEdge, type CardNode, GAP, keyOf, MARGIN, opening } from './layout.ts';

const FIT = { padding: `${MARGIN}px`, maxZoom: 1 } as const;

/** Cards read their data from here. Were it in the nodes, each save would measure them anew and drop the focus. */
const HierarchyContext = createContext<Hierarchy | undefined>(undefined);

function RootNode(): ReactNode {
  const { tree } = use(HierarchyContext) as Hierarchy;
  const agent = tree.agents.find(({ id }) => id === tree.root);
  return (
    agent && (
      <div className="surface root-node row">
        <Avatar {...agent} />
        <div className="grow">
          <h2 className="clip">{agent.name}</h2>
          <ModelBadge {...agent} />
        </div>
        <Handle type="source" position={Position.Bottom} isConnectable={false} aria-hidden />
      </div>
    )
  );
}

function AttachmentNode({ id, data }: NodeProps<CardNode>): ReactNode {
  const hierarchy = use(HierarchyContext) as Hierarchy;
  const flow = useReactFlow();
  const [attachment, ...above] = data.path
    .flatMap((key) => hierarchy.tree.attachments.filter((one) => keyOf(one) === key))
    .reverse();

  /** The keyboard may reach a card that is out of view. */
  function reveal({ target, currentTarget }: FocusEvent): void {
    const view = currentTarget.closest('.react-flow__renderer')?.getBoundingClientRect();
    const card = currentTarget.getBoundingClientRect();
    if (!view || !target.matches(':focus-visible')) return;
    const inView =
      card.left >= view.left && card.right <= view.right && card.top >= view.top && card.bottom <= view.bottom;
    if (!inView) flow.fitView({ nodes: [{ id }], maxZoom: flow.getZoom() });
  }

  return (
    attachment && (
      <div className="attachment-node" onFocusCapture={reveal}>
        <Handle type="target" position={Position.Top} isConnectable={false} aria-hidden />
        <AttachmentCard attachment={attachment} above={above} {...hierarchy} />
        <Handle type="source" position={Position.Bottom} isConnectable={false} aria-hidden />
      </div>
    )
  );
}

/** To a card in a later row, the line runs down the gap on the left of its column. */
function Line({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<CardEdge>): ReactNode {
  const step = (from: [number, number], to: [number, number], centerY: number): string =>
    getSmoothStepPath({
      sourceX: from[0],
      sourceY: from[1],
      targetX: to[0],
      targetY: to[1],
      centerY,
      borderRadius: 12,
      offset: 0,
    })[0];
  const gap: [number, number] = [targetX - (CARD.width + GAP.x) / 2, sourceY + GAP.y];
  const first = step([sourceX, sourceY], data?.wrapped ? gap : [targetX, targetY], sourceY + GAP.y / 2);
  return <BaseEdge path={data?.wrapped ? first + step(gap, [targetX, targetY], targetY - GAP.y / 2) : first} />;
}

const NODE_TYPES = { root: RootNode, attachment: AttachmentNode };
const EDGE_TYPES = { line: Line };

function Zoom(): ReactNode {
  const t = useWords();
  const flow = useReactFlow();
  return (
    <Panel position="top-right" className="surface row tight">
      <Button look="quiet" icon={<ZoomOut />} label={t.canvas.zoomOut} onClick={() => flow.zoomOut()} />
      <Button look="quiet" icon={<ZoomIn />} label={t.canvas.zoomIn} onClick={() => flow.zoomIn()} />
      <Button look="quiet" icon={<Maximize />} label={t.canvas.fit} onClick={() => flow.fitView(FIT)} />
    </Panel>
  );
}

function Drawing({ tree, frame }: Pick<Hierarchy, 'tree'> & { frame: HTMLElement }): ReactNode {
  const t = useWords();
  const [{ nodes, edges }] = useState(() => arrange(tree));
  const [viewport] = useState(() => opening(nodes, frame.getBoundingClientRect()));
  const modeOf = ({ data }: (typeof edges)[number]): string | undefined =>
    tree.attachments.find((one) => keyOf(one) === data?.attachment)?.sessionMode;
  return (
    <ReactFlow
      aria-label={t.canvas.canvas}
      nodes={nodes}
      edges={edges.map((edge) => ({
        ...edge,
        type: 'line',
        className: modeOf(edge),
        zIndex: modeOf(edge) === 'shared' ? 0 : -1,
        domAttributes: { 'aria-hidden': true },
      }))}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      defaultViewport={viewport}
      minZoom={0.1}
      maxZoom={1.5}
      nodesDraggable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnDoubleClick={false}
      // Space belongs to the switch that has the focus.
      panActivationKeyCode={null}
      deleteKeyCode={null}
    >
      <Background gap={20} size={1.5} />
      <Zoom />
    </ReactFlow>
  );
}

export function Canvas(hierarchy: Hierarchy): ReactNode {
  const [frame, setFrame] = useState<HTMLElement | null>(null);
  const shape = hierarchy.tree.attachments.map((one) => `${keyOf(one)}>${one.target}`).join();
  return (
    <HierarchyContext value={hierarchy}>
      <div className="canvas" ref={setFrame}>
        {frame && <Drawing key={shape} tree={hierarchy.tree} frame={frame} />}
      </div>
    </HierarchyContext>
  );
}
