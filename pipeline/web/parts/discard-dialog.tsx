import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { discardChanges, heldMove } from '../state/unsaved.ts';
import { Button } from './buttons.tsx';

/** Asks before a form's changes are lost. Escape and the first button keep them. */
export function DiscardDialog(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const keep = (): void => {
    heldMove.value = undefined;
  };
  return (
    <dialog ref={dialog} class="card" aria-labelledby="discard-title" onClose={keep}>
      <h2 id="discard-title">Discard your changes?</h2>
      <div class="actions">
        <Button onClick={() => dialog.current?.close()}>Keep editing</Button>
        <Button look="danger" onClick={discardChanges}>
          Discard
        </Button>
      </div>
    </dialog>
  );
}
