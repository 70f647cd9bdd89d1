import * as z from 'zod';
import { openEnum, Slug, Text, Timestamp } from './common.ts';
import { OwnerId } from './threads.ts';

export const SCOPES = ['read', 'run', 'configure', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** The root key's workspace. */
export const DEFAULT_WORKSPACE = 'default';

const Scopes = z.array(openEnum(SCOPES));

/** All that an owner key may have. */
export const OWNER_SCOPES = ['read', 'run'] as const;

/** What narrows a key besides its scopes. Each is absent from a key that it does not narrow. */
const restrictions = z
  .object({
    expiresAt: Timestamp,
    owner: z.string().meta({ description: "It is an owner key, and reaches only this owner's threads." }),
    agents: z.array(z.string()),
    traces: z.boolean(),
    dailyTokens: z.int(),
  })
  .partial();
export type KeyRestrictions = z.infer<typeof restrictions>;

export const Me = z
  .object({ workspace: z.string(), scopes: Scopes, keyId: z.string(), root: z.boolean(), ...restrictions.shape })
  .meta({ id: 'Me' });
export type Me = z.infer<typeof Me>;

export const Providers = z
  .object({
    providers: z.array(z.object({ id: z.string(), description: z.string() })),
    defaultModel: z.string(),
    allowedModels: z.array(z.string()).nullable().meta({ description: 'null: any model of these providers.' }),
    toolFunctions: z
      .array(z.string())
      .optional()
      .meta({ description: "The functions that the workspace's Lambda tools may name. Absent when none." }),
  })
  .meta({ id: 'Providers' });
export type Providers = z.infer<typeof Providers>;

const LONGEST_KEY_SECONDS = 10 * 366 * 86_400;

export const KeyInput = z
  .strictObject({
    scopes: z.array(z.enum(SCOPES)).min(1),
    workspace: Slug.optional(),
    name: Text.max(200).optional(),
    expiresInSeconds: z.int().min(1).max(LONGEST_KEY_SECONDS).optional(),
    owner: OwnerId.optional().meta({ description: "Makes an owner key, which is safe in that person's browser." }),
    agents: z
      .array(Slug)
      .max(64)
      .optional()
      .meta({ description: 'The agents that an owner key may send messages to.' }),
    traces: z.boolean().optional().meta({
      description: "Lets an owner key see reasoning, tools' inputs and results, and sub-agents' prompts.",
    }),
    dailyTokens: z.int().min(0).optional().meta({
      description: "An owner key starts no run once its owner's runs have used this many tokens in the UTC day.",
    }),
  })
  .superRefine((input, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (input.owner === undefined) {
      for (const field of ['agents', 'traces', 'dailyTokens'] as const)
        if (input[field] !== undefined) refuse(field, 'is only for an owner key; add "owner", or remove it');
      return;
    }
    if (!input.agents) refuse('agents', 'is missing; list the agents that this owner may send messages to');
    if (!input.scopes.every((scope) => OWNER_SCOPES.some((allowed) => allowed === scope)))
      refuse('scopes', 'an owner key may have only "read" and "run"; remove the others');
  })
  .meta({ id: 'KeyInput' });
export type KeyInput = z.infer<typeof KeyInput>;

const key = z.object({
  id: z.string(),
  workspace: z.string(),
  name: z.string().nullable(),
  scopes: Scopes,
  ...restrictions.shape,
  createdAt: Timestamp,
});
export const Key = key.meta({ id: 'Key' });
export type Key = z.infer<typeof Key>;

export const NewKey = key.extend({ key: z.string().meta({ description: 'Shown once.' }) }).meta({ id: 'NewKey' });
export type NewKey = z.infer<typeof NewKey>;

export const Workspace = z
  .object({ id: z.string(), status: openEnum(['active', 'deleting']), createdAt: Timestamp })
  .meta({ id: 'Workspace' });
export type Workspace = z.infer<typeof Workspace>;

export const Resealed = z
  .object({
    agent: z.string().optional(),
    webhook: z.string().optional(),
    status: openEnum(['current', 'resealed', 'unreadable']),
  })
  .meta({
    id: 'Resealed',
    description:
      'An agent or a webhook. `unreadable`: some of its headers or secrets open under none of the header keys.',
  });
export type Resealed = z.infer<typeof Resealed>;
