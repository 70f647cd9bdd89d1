import type { ClientTool } from '../../../shared/store/records.ts';
import { type Tool, ToolError } from './tool.ts';

/** A tool that the run's caller answers. Its calls wait for that answer, so a worker never runs one. */
export function clientTool({ name, description, inputSchema }: ClientTool): Tool {
  return {
    spec: { name, description, inputSchema },
    remote: true,
    run: () => Promise.reject(new ToolError(`Only the caller can answer "${name}".`)),
  };
}
