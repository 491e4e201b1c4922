import { type Day, placeAt } from '../state/playback.ts';
import { timeOfDay } from '../text/figures.ts';
import type { Frame } from './frame.ts';
import { spotOf } from './mercator.ts';

/** A vehicle's day: the way gone by `timeMs` in full colour, the rest faint, and where each visit began. */
export function drawTrack(frame: Frame, { points, visits }: Day, timeMs: number): void {
  if (points.length === 0) return;
  const { palette } = frame;
  const place = placeAt(points, timeMs);
  frame.trace(points);
  frame.stroke(palette.quiet, 2.5, 0.7);
  frame.trace([...points.slice(0, place.index + 1), place]);
  frame.stroke(palette.selected, 3.5);
  for (const { longitude, latitude, type } of visits) {
    frame.circle(spotOf(longitude, latitude), 4.5);
    frame.fill(type === 'breach' ? palette.breaching : palette.watch, { halo: 3 });
  }
  const leg = Math.min(place.index, points.length - 2);
  const [from, to] = [points[leg], points[leg + 1]];
  const hasMoved = from && (from.x !== to.x || from.y !== to.y);
  frame.circle(place, 18);
  frame.fill(palette.selected, { opacity: 0.2 });
  frame.arrow(place, hasMoved ? Math.atan2(to.x - from.x, from.y - to.y) : undefined, 10);
  frame.fill(palette.selected, { halo: 3 });
  frame.label(timeOfDay(timeMs), place, -30, { color: palette.halo, ground: palette.selected });
}
