import { useState } from 'preact/hooks';
import { PAGE_ROWS, type Pages } from './paging.ts';

/** Pages of a list that has been loaded whole. */
export function useLocalPages<Item>(items: readonly Item[]): Pages<Item> {
  const [wanted, turnTo] = useState(1);
  const count = Math.max(1, Math.ceil(items.length / PAGE_ROWS));
  const number = Math.min(wanted, count);
  return {
    value: { items: items.slice((number - 1) * PAGE_ROWS, number * PAGE_ROWS), next: null },
    number,
    previous: number > 1 ? () => turnTo(number - 1) : undefined,
    next: number < count ? () => turnTo(number + 1) : undefined,
    refresh: () => {},
  };
}
