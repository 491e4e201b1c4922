import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';

interface ButtonProps {
  icon?: LucideIcon;
  look?: 'primary' | 'danger' | 'quiet';
  /** Without it, the button submits its form. */
  onClick?(): void;
  isBusy?: boolean;
  children: ComponentChildren;
}

export function Button({ icon: Icon, look, onClick, isBusy, children }: ButtonProps): JSX.Element {
  // A quick answer can put "Import" or "Save mine over theirs" under the second half of a double click.
  const click = (event: MouseEvent): void => {
    if (event.detail > 1 && (look === 'primary' || look === 'danger')) event.preventDefault();
    else onClick?.();
  };
  return (
    <button
      type={onClick ? 'button' : 'submit'}
      class={`button ${look ?? ''}`}
      aria-busy={isBusy}
      onClick={click}
    >
      {Icon && <Icon size={15} />}
      {children}
    </button>
  );
}

export function IconButton(props: {
  icon: LucideIcon;
  label: string;
  onClick(event: MouseEvent): void;
}): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={props.label}
      title={props.label}
      onClick={props.onClick}
    >
      <props.icon size={17} />
    </button>
  );
}
