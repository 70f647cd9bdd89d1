import type { Readable } from 'node:stream';
import type * as z from 'zod';
import type { Me } from '../contract/access.ts';
import type { Problem } from '../contract/problem.ts';
import type { Route } from '../contract/route.ts';
import type { RouteId, Routes } from '../contract/routes.ts';
import type { Services } from '../runtime/services.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;
type Parsed<Id extends RouteId, Field extends string> =
  Routes[Id] extends Record<Field, infer Schema extends z.ZodType> ? z.output<Schema> : undefined;

export interface OpenCall {
  services: Services;
  baseUrl: string;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  /** For an error that comes after the status line, and so must be told within the answer. */
  asProblem(error: unknown): Problem;
}

export interface KeyedCall extends OpenCall {
  caller: Me;
  /** The key's own. No route takes a workspace from the request without checking for the root key. */
  workspace: WorkspaceStore;
}

/** A request that has passed its route's checks. */
export type Call<Id extends RouteId> = (Routes[Id]['access'] extends 'public' ? OpenCall : KeyedCall) & {
  params: Record<ParameterNames<Routes[Id]['path']>, string>;
  query: Parsed<Id, 'query'>;
  body: Parsed<Id, 'body'>;
};

/** Without a `status`, the route's usual one. A `body` other than JSON is for streaming routes. */
export interface Answer<Json = unknown> {
  status?: number;
  headers?: Record<string, string>;
  json?: Json;
  body?: Readable;
}

export type Handlers<Ids extends RouteId> = {
  [Id in Ids]: (
    call: Call<Id>,
  ) => Promise<Answer<Routes[Id] extends { answer: z.ZodType } ? Parsed<Id, 'answer'> : unknown>>;
};

export type RoutesVia<Via extends Route['via']> = {
  [Id in RouteId]: Routes[Id]['via'] extends Via ? Id : never;
}[RouteId];
