export type { SubthreadDomain, SubthreadOtlp, SubthreadProps, SubthreadToolFunction } from './props.ts';
export { Subthread } from './subthread.ts';
