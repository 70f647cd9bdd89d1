import { Cpu, Globe } from 'lucide-react';
import type { ReactNode } from 'react';
import { OFFLINE_MODEL } from '../../../../shared/contract/offline-model.ts';
import { useWords } from '../words/index.ts';
import { useProviders } from './queries.ts';

export function ModelBadge({ model, endpoint }: { model: string | null; endpoint: unknown }): ReactNode {
  const t = useWords();
  const providers = useProviders();
  const name = model ?? providers?.defaultModel ?? t.agents.defaultModel;
  const label = name === OFFLINE_MODEL ? `${name} · ${t.agents.notLlm}` : name;
  return (
    <span className="badge">
      {endpoint ? <Globe /> : <Cpu />}
      <span className="clip">{endpoint ? t.agents.endpoint : label}</span>
    </span>
  );
}
