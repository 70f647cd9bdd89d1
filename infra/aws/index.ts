export type { SubthreadDomain, SubthreadProps, SubthreadToolFunction } from './props.ts';
export { Subthread } from './subthread.ts';
