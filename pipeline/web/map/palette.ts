import type { Theme } from '../state/theme.ts';

const LIGHT = {
  land: '#f3f2ec',
  water: '#c9dfe8',
  park: '#dbe8d0',
  block: '#eae9e2',
  street: '#ffffff',
  avenue: '#ffffff',
  kerb: '#d9d6cb',
  border: '#cbc8bd',
  grid: '#1c2a331a',
  place: '#7c807a',
  text: '#1c2a33',
  halo: '#ffffff',
  live: '#24425c',
  quiet: '#97a2aa',
  breaching: '#dc3a2f',
  selected: '#0b7a75',
  order: '#8552d6',
  watch: '#2f6fd0',
  'keep-in': '#0b7a75',
  'keep-out': '#b4610a',
} as const;

export type Palette = Record<keyof typeof LIGHT, `#${string}`>;

/** The map's colours, which WebGL and the canvas need as values. The rest are in styles/theme.css. */
export const PALETTES: Record<Theme, Palette> = {
  light: LIGHT,
  dark: {
    land: '#151c22',
    water: '#0b2433',
    park: '#162922',
    block: '#1a232a',
    street: '#27323b',
    avenue: '#36444f',
    kerb: '#11171c',
    border: '#36444f',
    grid: '#e6edf21a',
    place: '#7d8c98',
    text: '#e6edf2',
    halo: '#10161b',
    live: '#cfe2f1',
    quiet: '#667580',
    breaching: '#ff6b5e',
    selected: '#45cdbf',
    order: '#b795f5',
    watch: '#6fa8ff',
    'keep-in': '#45cdbf',
    'keep-out': '#f2aa4c',
  },
};
