import { ChevronLeft, ChevronRight, SearchX } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Pages } from '../client/paging.ts';
import { Button } from './buttons.tsx';
import { useHeldItems } from './held-items.ts';
import { Empty, Outdated, Waiting } from './message.tsx';

interface PagedListProps<Item> {
  pages: Pages<Item>;
  label: string;
  /** Shown when the whole list is empty. */
  empty: ComponentChildren;
  /** For items that are not rows. */
  class?: string;
  /** For a list whose order changes by itself: an item's key. The list then holds still under a moving mouse. */
  holdsBy?(item: Item): string;
  /** Gives an `li` with a key. */
  children(item: Item): JSX.Element;
}

/** A page of a list, with its loading, its failure, and the way to the other pages. */
export function PagedList<Item>(props: PagedListProps<Item>): JSX.Element {
  const { value, error, number, previous, next } = props.pages;
  const { items, waitingCount, listeners } = useHeldItems(value?.items, props.holdsBy);
  const list = useRef<HTMLUListElement>(null);
  const shownNumber = useRef(number);
  // The button that turned the page may be gone, so the new page takes the focus.
  useLayoutEffect(() => {
    if (shownNumber.current !== number) list.current?.focus();
    shownNumber.current = number;
  }, [number]);
  return (
    <div class="paged">
      {value ? <Outdated error={error} /> : <Waiting error={error} />}
      <ul ref={list} class={props.class ?? 'rows'} aria-label={props.label} tabIndex={-1} {...listeners}>
        {items?.map((item) => props.children(item))}
      </ul>
      {items?.length === 0 && !next && (previous ? <p class="hint centred">No more.</p> : props.empty)}
      {(previous || next) && (
        <nav class="pager" aria-label={`Pages of ${props.label.toLowerCase()}`}>
          <span>
            {previous && (
              <Button look="quiet" icon={ChevronLeft} onClick={previous}>
                Previous
              </Button>
            )}
          </span>
          <span class="hint">Page {number}</span>
          <span>
            {next && (
              <Button look="quiet" icon={ChevronRight} onClick={next}>
                Next
              </Button>
            )}
          </span>
        </nav>
      )}
      {waitingCount > 0 && <span class="waiting">Paused · {waitingCount} new</span>}
    </div>
  );
}

/** For a list that a search or a filter has left empty. */
export function NoneFound({ noun }: { noun: string }): JSX.Element {
  return (
    <Empty icon={SearchX} title={`No ${noun} matches`}>
      <p>Try another search or filter.</p>
    </Empty>
  );
}
