import type { KeyRestrictions } from '../contract/access.ts';
import type { KeyBody } from '../store/records.ts';
import { timestamp } from './timeline.ts';

export function viewRestrictions({ expiresAt, owner, agents, traces = false, dailyTokens }: KeyBody): KeyRestrictions {
  return {
    ...(expiresAt !== undefined && { expiresAt: timestamp(expiresAt) }),
    ...(owner !== undefined && { owner, agents, traces, dailyTokens }),
  };
}
