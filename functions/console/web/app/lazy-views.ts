import { lazy } from 'react';

// Markdown and the canvas are together over half of the console's code, and no view needs both.
export const Activity = lazy(() => import('../activity/activity.tsx'));
export const Chat = lazy(() => import('../chat/chat.tsx'));
export const Versions = lazy(() => import('../versions/history.tsx'));
export const SubAgents = lazy(() => import('../canvas/sub-agents.tsx'));
export const Keys = lazy(() => import('../keys/key-list.tsx'));
export const Webhooks = lazy(() => import('../webhooks/webhook-list.tsx'));
