import { Chat, useChat } from '@ai-sdk/react';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { openChat } from '../../shared/client/ai-sdk.ts';

const opened = await openChat({
  url: document.body.dataset.url,
  key: () => fetch('/key').then((answer) => answer.text()),
  agent: 'boss',
  thread: sessionStorage.getItem('thread'),
  onThread: (thread) => sessionStorage.setItem('thread', thread),
});
const chat = new Chat(opened);

function Action({ name, run }) {
  return (
    <button type="button" onClick={() => run()}>
      {name}
    </button>
  );
}

function Part({ part }) {
  if (part.type === 'text') return <p>{part.text}</p>;
  if (part.type === 'file') return <i>{part.filename}</i>;
  if (part.type === 'data-subagent') return <aside>{`${part.data.name} ${part.data.status} ${part.data.text}`}</aside>;
  if (part.type === 'data-deliverable') {
    return (
      <Action name={part.data.name} run={async () => location.assign((await opened.transport.link(part.data)).url)} />
    );
  }
  if (part.state !== 'approval-requested') return null;
  const approve = () => chat.addToolApprovalResponse({ id: part.approval.id, approved: true });
  return <Action name={`Approve ${part.input.prompt}`} run={approve} />;
}

function Page() {
  const { messages, status, error, sendMessage, regenerate, stop } = useChat({ chat, resume: true });
  const typed = () => ({
    text: document.querySelector('textarea').value,
    files: document.querySelector('input').files,
  });
  return (
    <main>
      {messages.map(({ id, parts }) => (
        <article key={id}>
          {parts
            .map((part, place) => ({ part, place }))
            .map(({ part, place }) => (
              <Part key={place} part={part} />
            ))}
        </article>
      ))}
      <output>{error?.message ?? status}</output>
      <textarea />
      <input type="file" />
      <Action name="Send" run={() => sendMessage(typed())} />
      <Action name="Edit the first" run={() => sendMessage({ ...typed(), messageId: messages[0].id })} />
      <Action name="Regenerate" run={regenerate} />
      <Action name="Stop" run={stop} />
    </main>
  );
}

createRoot(document.querySelector('div')).render(
  <StrictMode>
    <Page />
  </StrictMode>,
);
