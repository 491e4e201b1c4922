import { signal } from '@preact/signals';

const SHOWN_MS = 4000;

/** A line over the map. A warning stays until it is closed. */
export const notice = signal<{ text: string; warnings: string[] }>();

export function announce(text: string, warnings: string[] = []): void {
  const shown = { text, warnings };
  notice.value = shown;
  if (warnings.length > 0) return;
  setTimeout(() => {
    if (notice.value === shown) notice.value = undefined;
  }, SHOWN_MS);
}
