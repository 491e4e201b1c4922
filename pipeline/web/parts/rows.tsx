import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';

export type Tone = 'plain' | 'danger' | 'warning' | 'good' | 'info' | 'order';

interface RowProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  subtitle?: string;
  aside?: ComponentChildren;
  onOpen?(): void;
}

/** An item of a `ul.rows`. */
export function Row({ icon: Icon, tone = 'plain', title, subtitle, aside, onOpen }: RowProps): JSX.Element {
  const content = (
    <>
      <span class={`glyph ${tone}`}>
        <Icon size={16} />
      </span>
      <span class="row-text">
        <strong>{title}</strong>
        <span>{subtitle}</span>
      </span>
      <span class="row-aside">{aside}</span>
    </>
  );
  return (
    <li>
      {onOpen ? (
        <button type="button" class="row" onClick={onOpen}>
          {content}
        </button>
      ) : (
        <div class="row">{content}</div>
      )}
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
