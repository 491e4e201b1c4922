import { type LucideIcon, Square, SquareCheck } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';

export type Tone = 'plain' | 'danger' | 'warning' | 'good' | 'info' | 'order';

interface RowProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  subtitle?: string;
  /** A third line. */
  note?: string;
  aside?: ComponentChildren;
  /** A button of its own, beside the row. */
  action?: ComponentChildren;
  /** Whether it is selected, in a list where `onOpen` selects. */
  mark?: boolean;
  onOpen?(): void;
}

/** An item of a `ul.rows`. */
export function Row({
  icon: Icon,
  tone = 'plain',
  title,
  subtitle,
  note,
  aside,
  action,
  mark,
  onOpen,
}: RowProps): JSX.Element {
  const selectable = mark === undefined ? {} : ({ role: 'checkbox', 'aria-checked': mark } as const);
  const Glyph = mark === undefined ? Icon : mark ? SquareCheck : Square;
  const content = (
    <>
      <span class={`glyph ${mark === undefined ? tone : mark ? 'good' : 'plain'}`}>
        <Glyph size={16} />
      </span>
      <span class="row-text">
        <strong>{title}</strong>
        <span>{subtitle}</span>
        {note && <span>{note}</span>}
      </span>
      <span class="row-aside">{aside}</span>
    </>
  );
  return (
    <li class={action ? 'with-action' : undefined}>
      {onOpen ? (
        <button type="button" class="row" {...selectable} onClick={onOpen}>
          {content}
        </button>
      ) : (
        <div class="row">{content}</div>
      )}
      {action}
    </li>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** Names and values. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, string | false | undefined> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(of)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
