import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

/** A pointer that has rested for this long is aiming at nothing. */
const HOLD_MS = 4000;

interface Held<Item> {
  items: readonly Item[] | undefined;
  /** How many items are kept out meanwhile. */
  waitingCount: number;
  listeners: Pick<JSX.IntrinsicElements['ul'], 'onPointerMove' | 'onPointerLeave' | 'onClick'>;
}

/** Keeps a list's rows in their places while a mouse moves over it, so that a click lands where it was aimed. */
export function useHeldItems<Item>(
  items: readonly Item[] | undefined,
  keyOf: ((item: Item) => string) | undefined,
): Held<Item> {
  const [held, setHeld] = useState<readonly Item[]>();
  const timer = useRef<number>(undefined);
  const release = (): void => setHeld(undefined);
  useEffect(release, [items === undefined]);
  const hold = ({ pointerType }: PointerEvent): void => {
    if (pointerType !== 'mouse') return;
    setHeld(held ?? items);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(release, HOLD_MS);
  };
  const listeners = keyOf ? { onPointerMove: hold, onPointerLeave: release, onClick: release } : {};
  if (!held || !items || !keyOf) return { items, waitingCount: 0, listeners };
  const present = new Map(items.map((item) => [keyOf(item), item]));
  const waitingCount = items.length - held.filter((item) => present.has(keyOf(item))).length;
  return { items: held.map((item) => present.get(keyOf(item)) ?? item), waitingCount, listeners };
}
