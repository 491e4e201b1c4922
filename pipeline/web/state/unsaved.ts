import { signal } from '@preact/signals';
import { useLayoutEffect, useState } from 'preact/hooks';

const unsavedForms = new Set<object>();

/** The move that waits for the user to say whether a form's changes may be lost. */
export const heldMove = signal<() => void>();

/**
 * While `isChanged`, leaving the panel or the page asks first. Call the function that it returns once the form is
 * saved or cancelled, just before moving on.
 */
export function useUnsavedGuard(isChanged: boolean): () => void {
  const [form] = useState({});
  const release = (): void => void unsavedForms.delete(form);
  useLayoutEffect(() => {
    if (isChanged) unsavedForms.add(form);
    return release;
  });
  return release;
}

export function hasUnsavedChanges(): boolean {
  return unsavedForms.size > 0;
}

export function unlessUnsaved(move: () => void): void {
  if (hasUnsavedChanges()) heldMove.value = move;
  else move();
}

export function forgetChanges(): void {
  unsavedForms.clear();
}

/** Makes the held move after all. */
export function discardChanges(): void {
  const move = heldMove.value;
  heldMove.value = undefined;
  forgetChanges();
  move?.();
}
