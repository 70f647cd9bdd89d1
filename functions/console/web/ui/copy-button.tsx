import { Check, Copy } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { useWords } from '../words/index.ts';
import { Button } from './button.tsx';

const SHOWN_MS = 2_000;

/** With a `label` it shows only its icon. Browsers give a page the clipboard only over HTTPS or on loopback. */
export function CopyButton({ text, ...button }: { text: string } & ComponentProps<typeof Button>): ReactNode {
  const t = useWords();
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), SHOWN_MS);
  }
  return (
    isSecureContext && (
      <Button {...button} icon={copied ? <Check /> : (button.icon ?? <Copy />)} onClick={copy}>
        {!button.label && (copied ? t.common.copied : t.common.copy)}
      </Button>
    )
  );
}
