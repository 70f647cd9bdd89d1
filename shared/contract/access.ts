import * as z from 'zod';
import { openEnum, Slug, Text, Timestamp } from './common.ts';

export const SCOPES = ['read', 'run', 'configure', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** The root key's workspace. */
export const DEFAULT_WORKSPACE = 'default';

const Scopes = z.array(openEnum(SCOPES));

export const Me = z
  .object({ workspace: z.string(), scopes: Scopes, keyId: z.string(), root: z.boolean() })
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

export const KeyInput = z
  .strictObject({ scopes: z.array(z.enum(SCOPES)).min(1), workspace: Slug.optional(), name: Text.max(200).optional() })
  .meta({ id: 'KeyInput' });
export type KeyInput = z.infer<typeof KeyInput>;

const key = z.object({
  id: z.string(),
  workspace: z.string(),
  name: z.string().nullable(),
  scopes: Scopes,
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
