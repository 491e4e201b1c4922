import type { BaseMap } from './base-map.ts';
import type { DrawnFence } from './fence-layers.ts';
import type { Frame } from './frame.ts';

const MAX_FENCE_NAMES = 60;
const MIN_NAMED_PIXELS = 24;
const MIN_PLACE_ZOOM = 12.5;

export function drawFenceNames(frame: Frame, fences: readonly DrawnFence[]): void {
  const { screen, palette } = frame;
  const named = fences.filter(
    ({ top, span }) => span * screen.worldPixels > MIN_NAMED_PIXELS && screen.shows(top),
  );
  for (const { fence, top } of named.slice(0, MAX_FENCE_NAMES)) {
    frame.label(fence.name, top, -10, { color: palette[fence.rule] });
  }
}

export function drawPlaceNames(frame: Frame, places: BaseMap['places']): void {
  if (frame.screen.zoom < MIN_PLACE_ZOOM) return;
  for (const { name, spot } of places)
    frame.label(name.toUpperCase(), spot, 0, { color: frame.palette.place, size: 10.5, spacing: 1.6 });
}
