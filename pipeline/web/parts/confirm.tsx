import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../client/hooks.ts';
import { Button } from './buttons.tsx';
import { Message } from './message.tsx';

interface ConfirmProps {
  icon: LucideIcon;
  /** The words of the first press, of the second, and of the way back. */
  labels: [ask: string, confirm: string, keep: string];
  consequence: string;
  onConfirm(): Promise<void>;
  /** A button that stands beside it until it is pressed. */
  children?: ComponentChildren;
}

/** A deed that takes two presses. */
export function Confirm({
  icon,
  labels: [ask, confirm, keep],
  consequence,
  onConfirm,
  children,
}: ConfirmProps): JSX.Element {
  const [isAsking, setIsAsking] = useState(false);
  const action = useAction();
  const finish = (): void => action.run(() => onConfirm().then(() => setIsAsking(false)));
  // The last button is the same element in both states, so it keeps the focus.
  return (
    <div class="stack tight">
      <div class="actions">
        {isAsking ? (
          <Button look="danger" isBusy={action.isBusy} onClick={finish}>
            {confirm}
          </Button>
        ) : (
          children
        )}
        <Button key="toggle" icon={isAsking ? undefined : icon} onClick={() => setIsAsking(!isAsking)}>
          {isAsking ? keep : ask}
        </Button>
      </div>
      {isAsking && <p class="hint">{consequence}</p>}
      {isAsking && <Message error={action.error} />}
    </div>
  );
}
