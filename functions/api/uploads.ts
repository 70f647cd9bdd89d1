import type { Handlers } from '../../shared/http/call.ts';
import { submitterOf } from '../../shared/http/submitter.ts';
import { announceUpload } from '../../shared/runs/input-files.ts';

export const uploads: Handlers<'createUpload'> = {
  async createUpload(call) {
    const { services, workspace, thread: id, idempotencyKey } = submitterOf(call, call.params.thread);
    const { thread } = await workspace.threads.use(id, {}, { defaultDays: services.settings.retentionDays });
    const asker = { services, baseUrl: call.baseUrl, idempotencyKey };
    return { json: await announceUpload(asker, workspace.thread(thread), call.body) };
  },
};
