import { effect, signal } from '@preact/signals';

export type Theme = 'light' | 'dark';

const THEME_ITEM = 'fenceline.theme';
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

export const prefersStillness = matchMedia('(prefers-reduced-motion: reduce)');
export const theme = signal<Theme>(chosenTheme());

export function toggleTheme(): void {
  theme.value = theme.value === 'dark' ? 'light' : 'dark';
  localStorage.setItem(THEME_ITEM, theme.value);
}

function chosenTheme(): Theme {
  const stored = localStorage.getItem(THEME_ITEM);
  return (stored ? stored === 'dark' : prefersDark.matches) ? 'dark' : 'light';
}

prefersDark.addEventListener('change', () => {
  theme.value = chosenTheme();
});
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
