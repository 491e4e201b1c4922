import { Copy } from 'lucide-preact';
import type { JSX } from 'preact';
import { useId, useRef } from 'preact/hooks';
import { announce } from '../state/notice.ts';
import { IconButton } from './buttons.tsx';

/** A text to take elsewhere. */
export function CopyField({ label, value }: { label: string; value: string }): JSX.Element {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const copy = async (): Promise<void> => {
    input.current?.select();
    try {
      await navigator.clipboard.writeText(value);
      announce('Copied.');
    } catch {
      // A page that is not served over https has no clipboard.
      announce('It is selected: copy it from there.');
    }
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <div class="destination">
        <input id={id} ref={input} readOnly value={value} onFocus={() => input.current?.select()} />
        <IconButton icon={Copy} label="Copy" onClick={copy} />
      </div>
    </div>
  );
}
