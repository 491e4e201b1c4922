import { signal } from '@preact/signals';
import type { Fence } from '../../../schemas/fence.ts';

export type FenceRef = Pick<Fence, 'id' | 'owner'>;

/** The fences that are selected in the list, across its pages and searches. Undefined while it is not selecting. */
export const markedFences = signal<ReadonlyMap<string, FenceRef>>();

/** Undefined while the list is not selecting. */
export function isMarked(fence: FenceRef): boolean | undefined {
  return markedFences.value?.has(keyOf(fence));
}

export function toggleMark(fence: FenceRef): void {
  setMarks([fence], !isMarked(fence));
}

export function setMarks(fences: readonly FenceRef[], isOn: boolean): void {
  if (!markedFences.value) return;
  const marked = new Map(markedFences.value);
  for (const { id, owner } of fences) {
    if (isOn) marked.set(keyOf({ id, owner }), { id, owner });
    else marked.delete(keyOf({ id, owner }));
  }
  markedFences.value = marked;
}

function keyOf({ id, owner }: FenceRef): string {
  return JSON.stringify([owner, id]);
}
