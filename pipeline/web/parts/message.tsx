import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';

export function Message({ error, warning }: { error?: string; warning?: string }): JSX.Element | null {
  const text = error ?? warning;
  if (!text) return null;
  return (
    <p role="alert" class={`message ${error ? 'danger' : 'warning'}`}>
      {text}
    </p>
  );
}

/** Says why a list is empty, and what to do about it. */
export function Empty(props: { icon: LucideIcon; title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <span class="glyph">
        <props.icon size={20} />
      </span>
      <h3>{props.title}</h3>
      {props.children}
    </div>
  );
}

/** Stands over what was loaded before a request failed. */
export function Outdated({ error }: { error?: string }): JSX.Element {
  return <Message warning={error && `This may be out of date. ${error}`} />;
}

export function Waiting({ error }: { error?: string }): JSX.Element {
  return error ? <Message error={error} /> : <p class="hint centred">Loading…</p>;
}
