import './day.css';
import type { ComponentChildren, JSX } from 'preact';
import type { Pages } from '../client/paging.ts';
import { PagedList } from '../parts/paged-list.tsx';

export interface Total {
  key: string;
  title: string;
  /** The length of its bar, and that in words. */
  amount: number;
  text: string;
  note: string;
  onOpen?(): void;
}

interface TotalListProps<Item> {
  pages: Pages<Item>;
  totalOf(item: Item): Total;
  empty: ComponentChildren;
}

/** The rows of a report, each with a bar. */
export function TotalList<Item extends { day?: string }>({
  pages,
  totalOf,
  empty,
}: TotalListProps<Item>): JSX.Element {
  const { value, previous, next } = pages;
  const totals = value?.items.map(totalOf) ?? [];
  // Days stay in order. Other rows rank by amount, which needs all of them.
  if (!previous && !next && !value?.items[0]?.day) totals.sort((a, b) => b.amount - a.amount);
  const largest = Math.max(1, ...totals.map(({ amount }) => amount));
  return (
    <PagedList
      pages={{ ...pages, value: value && { ...value, items: totals } }}
      class="totals"
      label="Totals"
      empty={empty}
    >
      {({ key, title, amount, text, note, onOpen }) => (
        <li key={key}>
          <strong title={title}>
            {onOpen ? (
              <button type="button" onClick={onOpen}>
                {title}
              </button>
            ) : (
              title
            )}
          </strong>
          <span>{text}</span>
          <i style={{ width: `${(100 * amount) / largest}%` }} />
          <small>{note}</small>
        </li>
      )}
    </PagedList>
  );
}
