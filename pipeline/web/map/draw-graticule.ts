import type { Frame } from './frame.ts';
import { lngLatOf, spotOf, wrapped } from './mercator.ts';

const STEPS_DEGREES = [0.0001, 0.001, 0.01, 0.1, 1]
  .flatMap((unit) => [unit, 2 * unit, 5 * unit])
  .concat(10, 30);
const MIN_GAP_PIXELS = 130;

/** Meridians and parallels: without streets, they say where the view is and how it moves. */
export function drawGraticule(frame: Frame): void {
  const { screen, palette, context } = frame;
  const step = STEPS_DEGREES.find((degrees) => (degrees / 360) * screen.worldPixels >= MIN_GAP_PIXELS) ?? 60;
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const [topLeft, bottomRight] = [screen.spotAt(0, 0), screen.spotAt(screen.width, screen.height)];
  const [[west, north], [east, south]] = [lngLatOf(topLeft), lngLatOf(bottomRight)];
  const labelsAt = screen.spotAt(36, screen.height - 48);
  const name = (degrees: number, [plus, minus]: string): string =>
    `${Math.abs(degrees).toFixed(digits)}°${degrees > 0 ? plus : degrees < 0 ? minus : ''}`;
  const style = { color: palette.place, size: 10 };

  for (let index = Math.ceil(west / step); index * step < east; index++) {
    const spot = { x: spotOf(index * step, 0).x, y: labelsAt.y };
    context.rect(Math.round(screen.x(spot)), 0, 1, screen.height);
    frame.fill(palette.grid);
    if (screen.shows(spot, -30)) frame.label(name(wrapped(index * step), 'EW'), spot, 0, style);
  }
  for (let index = Math.ceil(south / step); index * step < north; index++) {
    const spot = { x: labelsAt.x, y: spotOf(0, index * step).y };
    context.rect(0, Math.round(screen.y(spot)), screen.width, 1);
    frame.fill(palette.grid);
    if (spot.y < labelsAt.y) frame.label(name(index * step, 'NS'), spot, -8, style);
  }
}
