import { Search } from 'lucide-preact';
import type { JSX } from 'preact';
import { counted } from '../text/figures.ts';

export const MAX_ROWS = 100;

interface SearchBoxProps {
  noun: string;
  value: string;
  onValue(value: string): void;
  /** How many in view match. */
  count: number;
  isPartial?: boolean;
}

export function SearchBox({ noun, value, onValue, count, isPartial }: SearchBoxProps): JSX.Element {
  const label = `Find a ${noun}`;
  return (
    <div class="toolbar stack tight">
      <div class="search">
        <Search size={15} />
        <input
          type="search"
          aria-label={label}
          placeholder={label}
          value={value}
          onInput={(event) => onValue(event.currentTarget.value)}
        />
      </div>
      <p class="hint">
        {counted(count, noun)} {isPartial ? 'drawn. Zoom in for the rest' : 'in view'}
        {count > MAX_ROWS && `. The first ${MAX_ROWS} are listed.`}
      </p>
    </div>
  );
}

export function matching<Item>(items: Item[], search: string, textsOf: (item: Item) => string[]): Item[] {
  const wanted = search.trim().toLowerCase();
  if (!wanted) return items;
  return items.filter((item) => textsOf(item).some((text) => text.toLowerCase().includes(wanted)));
}
