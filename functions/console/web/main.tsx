import '@fontsource-variable/inter/wght.css';
import './styles/index.css';
import { createRoot } from 'react-dom/client';
import { App } from './app/app.tsx';
import { followOtherTabs } from './app/saved-key.ts';
import { followSignInLink } from './app/sign-in-link.ts';
import { Toasts } from './ui/toasts.tsx';

followOtherTabs();
followSignInLink();
addEventListener('hashchange', followSignInLink);

createRoot(document.getElementById('root') as HTMLElement).render(
  <>
    <App />
    <Toasts />
  </>,
);
