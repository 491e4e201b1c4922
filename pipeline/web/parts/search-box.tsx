import { Search } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { LIMITS } from '../../../schemas/limits.ts';

const TYPING_PAUSE_MS = 150;

/** Calls `onSearch` once the typing pauses. */
export function SearchBox({ label, onSearch }: { label: string; onSearch(text: string): void }): JSX.Element {
  const [text, setText] = useState('');
  useEffect(() => {
    const timer = setTimeout(onSearch, TYPING_PAUSE_MS, text.trim());
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <div class="search">
      <Search size={15} />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={LIMITS.nameLength}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </div>
  );
}
