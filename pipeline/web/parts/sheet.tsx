import { ArrowLeft } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { goBack } from '../state/navigation.ts';
import { IconButton } from './buttons.tsx';

interface SheetProps {
  title: string;
  subtitle?: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** A detail that lies over a tab's list. It takes the focus, so that the keyboard follows the eye. */
export function Sheet({ title, subtitle, aside, children }: SheetProps): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <section class="sheet" aria-label={title}>
      <header>
        <IconButton icon={ArrowLeft} label="Back" onClick={goBack} />
        <div class="sheet-title">
          <h2 ref={heading} tabIndex={-1}>
            {title}
          </h2>
          {subtitle && <p>{subtitle}</p>}
        </div>
        {aside}
      </header>
      <div class="scroller stack loose">{children}</div>
    </section>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="stack tight">
      <h3 class="eyebrow">{title}</h3>
      {children}
    </section>
  );
}
