import type { LanguageModelV4 } from '@ai-sdk/provider';

export type Model = Pick<LanguageModelV4, 'doStream'>;
