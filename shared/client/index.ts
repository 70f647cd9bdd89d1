export type { Key, KeyInput, Me, NewKey, Providers, Resealed, Scope, Workspace } from '../contract/access.ts';
export type { UsageGroup, UsageRow } from '../contract/activity.ts';
export type { AgentDefinition, AgentVersion } from '../contract/agent-versions.ts';
export type {
  Agent,
  AgentInput,
  AgentTree,
  Attachment,
  AttachmentInput,
  AttachmentPatch,
  SessionMode,
  Tool,
  ToolInput,
} from '../contract/agents.ts';
export type { Order, Page } from '../contract/common.ts';
export type { Fault } from '../contract/faults.ts';
export type { Link, Upload, UploadInput } from '../contract/files.ts';
export type { AnswerInput, PendingCall, PendingKind } from '../contract/pending.ts';
export type { ForkInput, RewindInput } from '../contract/rewinds.ts';
export type {
  Deliverable,
  FileInput,
  Receipt,
  Run,
  RunError,
  RunFile,
  RunStatus,
  TreeDeliverable,
  Usage,
} from '../contract/runs.ts';
export type { RunSecrets } from '../contract/secrets.ts';
export type { ContextPart, RunContext, Session, SessionDetail, TimelineEntry, ToolCall } from '../contract/sessions.ts';
export type { ExportLine } from '../contract/streamed.ts';
export type { Thread, ThreadInput } from '../contract/threads.ts';
export type { Delivery, RotationInput, Webhook, WebhookEvent, WebhookInput } from '../contract/webhooks.ts';
export type { WriteOptions } from './agents.ts';
export { SubthreadClient } from './client.ts';
export { type ErrorCode, SubthreadError } from './error.ts';
export type {
  DeltaEvent,
  EventOptions,
  PendingEvent,
  ReasoningDeltaEvent,
  RunEvent,
  TreeEvent,
  TreeEventOptions,
} from './events.ts';
export type { ClientFile, FileBytes, UploadOptions } from './files.ts';
export type { FollowOptions, PendingAnswer, Until } from './follow.ts';
export type { Listing, ListOptions } from './listing.ts';
export {
  type Delegation,
  hasEnded,
  type Message,
  type RunFilter,
  type RunOptions,
  type StartOptions,
  type WaitOptions,
} from './runs.ts';
export type { DownloadOptions } from './sessions.ts';
export type { OnceOptions } from './threads.ts';
export type { CallOptions, ClientOptions } from './transport.ts';
export type { PeriodOptions, RunSearch, UsageOptions } from './usage.ts';
