import type { Fault, FaultCode, FaultPath, FaultValues } from './faults.ts';

/** Every error code of the API, with its status and title. Codes are stable. */
export const PROBLEMS = {
  invalid_request: [400, 'The request is not valid'],
  malformed_json: [400, 'The body is not JSON'],
  model_unavailable: [400, 'The model cannot be used here'],
  context_exceeded: [400, "The prompt does not fit the model's context"],
  content_refused: [400, 'The model refused to answer'],
  unauthorized: [401, 'A valid API key is required'],
  forbidden: [403, 'The key may not do this'],
  route_not_found: [404, 'No such route'],
  agent_not_found: [404, 'No such agent'],
  version_not_found: [404, 'No such version'],
  attachment_not_found: [404, 'No such attachment'],
  thread_not_found: [404, 'No such thread'],
  run_not_found: [404, 'No such run'],
  session_not_found: [404, 'No such session'],
  deliverable_not_found: [404, 'No such deliverable'],
  file_not_found: [404, 'No such file'],
  call_not_found: [404, 'No such call'],
  key_not_found: [404, 'No such key'],
  webhook_not_found: [404, 'No such webhook'],
  delivery_not_found: [404, 'No such failed delivery'],
  workspace_not_found: [404, 'No such workspace'],
  method_not_allowed: [405, 'The route does not take this method'],
  agent_attached: [409, 'The agent is attached'],
  headers_missing: [409, 'The version had headers that are no longer stored'],
  attachment_cycle: [409, 'The attachment would make a cycle'],
  tool_name_taken: [409, 'The agent has a tool of that name'],
  too_many_attachments: [409, 'The agent has too many attachments'],
  too_many_webhooks: [409, 'The workspace has too many webhooks'],
  thread_owned: [409, 'The thread has another owner'],
  thread_busy: [409, 'The thread is busy'],
  thread_exists: [409, 'The thread exists already'],
  cut_overlaps: [409, 'An earlier run has seen a later one'],
  root_session: [409, 'A root session cannot be reset'],
  run_not_started: [409, 'The run has not reached its model'],
  call_answered: [409, 'The call has another answer'],
  call_closed: [409, 'The call can no longer be answered'],
  run_waiting: [409, 'The run waits for an answer'],
  run_cancelled: [409, 'The run was cancelled'],
  workspace_deleting: [409, 'The workspace is being deleted'],
  workspace_protected: [409, 'The workspace cannot be deleted'],
  write_conflict: [409, 'Others are changing this too'],
  precondition_failed: [412, 'The precondition does not hold'],
  too_large: [413, 'The request is too large'],
  idempotency_key_reused: [422, 'The idempotency key belongs to another request'],
  rate_limited: [429, 'Too many requests'],
  budget_exhausted: [429, "The day's tokens are used up"],
  internal_error: [500, 'The service failed'],
  run_failed: [502, 'The run failed'],
  run_unfinished: [504, 'The run has not ended yet'],
} as const satisfies Record<string, readonly [number, string]>;

export type ProblemCode = keyof typeof PROBLEMS;

/** RFC 9457. */
export interface ProblemBody {
  type: string;
  title: string;
  status: number;
  code: string;
  detail: string;
  /** Absent when no field is at fault. */
  faults?: Fault[];
}

/** A refusal that the caller is shown. `detail` names the field, the cause and the remedy. */
export class Problem extends Error {
  readonly code: ProblemCode;
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly faults: Fault[] = [];

  constructor(code: ProblemCode, detail: string, headers: Record<string, string> = {}) {
    super(detail);
    this.code = code;
    this.status = PROBLEMS[code][0];
    this.headers = headers;
  }

  /** Adds a field at fault. */
  at<Code extends FaultCode>(path: FaultPath, code: Code, values?: FaultValues[Code]): this {
    this.faults.push({ code, path, values: { ...values } });
    return this;
  }

  toJSON(): ProblemBody {
    const { code, status, message: detail, faults } = this;
    const body = { type: `urn:subthread:problem:${code}`, title: PROBLEMS[code][1], status, code, detail };
    return faults.length > 0 ? { ...body, faults } : body;
  }
}
