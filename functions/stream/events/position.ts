/**
 * How far a watcher has come in a tree, which is what an event's id says. It names only the children that are being
 * followed. A child is sent whole before its call's result, so the parent's own position tells which are done.
 */
import * as z from 'zod';
import { AGENT_LIMITS } from '../../../shared/contract/limits.ts';

/** Stands for `seen` once a child's `ended` has been sent. */
export const ENDED = -1;

export interface Position {
  /** The `seq` of the run's last event. */
  seen: number;
  /** By the place of each child's call in the run's last step. */
  children: Map<number, Position>;
}

/** A run's `seen`, and then each child's place and position: `[502,[0,301],[3,-1]]`. */
type Written = [seen: number, ...children: WrittenChild[]];
type WrittenChild = [place: number, seen: number, ...children: WrittenChild[]];

export function startPosition(seen = 0): Position {
  return { seen, children: new Map() };
}

export function countBelow({ children }: Position): number {
  return [...children.values()].reduce((count, child) => count + 1 + countBelow(child), 0);
}

function write({ seen, children }: Position): Written {
  return [seen, ...[...children].map(([place, child]): WrittenChild => [place, ...write(child)])];
}

function read([seen, ...children]: Written): Position {
  return { seen, children: new Map(children.map(([place, ...child]) => [place, read(child)])) };
}

export function treeEventId(position: Position): string {
  return JSON.stringify(write(position));
}

function writtenChild(levels: number): z.ZodType {
  return levels === 0 ? z.never() : z.tuple([z.int().min(0), z.int().min(ENDED)], writtenChild(levels - 1));
}
const WrittenTree = z.tuple([z.int().min(0)], writtenChild(AGENT_LIMITS.maxDepth.max));

const USE_THE_LAST = 'use the id of the last event that you received';

export const RunEventId = z
  .string()
  .regex(/^\d{0,12}$/, USE_THE_LAST)
  .default('')
  .transform((id) => startPosition(Number(id)));

export const TreeEventId = z
  .string()
  .default('')
  .transform((id, context) => {
    try {
      return id ? read(WrittenTree.parse(JSON.parse(id)) as Written) : startPosition();
    } catch {
      context.addIssue(`${USE_THE_LAST} with tree=true`);
      return z.NEVER;
    }
  });
