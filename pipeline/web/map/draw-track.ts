import type { Day } from '../state/playback.ts';
import { isGap, placeAt, type TrackPoint } from '../state/track.ts';
import { timeOfDay } from '../text/figures.ts';
import type { Frame } from './frame.ts';
import { spotOf } from './mercator.ts';

/**
 * A vehicle's day: the way gone by `timeMs` in full colour, the rest faint, its stops, and where each visit began.
 * A gap is dotted, since nobody knows which way it went.
 */
export function drawTrack(frame: Frame, { points, legs, visits }: Day, timeMs: number): void {
  if (points.length === 0) return;
  const { palette } = frame;
  const place = placeAt(points, timeMs);
  const runs = runsOf(points);
  frame.context.setLineDash([2, 6]);
  for (const [index, run] of runs.slice(1).entries()) frame.trace([runs[index].at(-1) as TrackPoint, run[0]]);
  frame.stroke(palette.quiet, 1.5);
  frame.context.setLineDash([]);
  for (const run of runs) traceRun(frame, run);
  frame.stroke(palette.quiet, 2.5, 0.7);
  for (const run of runsOf([...points.slice(0, place.index + 1), place])) traceRun(frame, run);
  frame.stroke(palette.selected, 3.5);
  for (const leg of legs) {
    if ('from' in leg) continue;
    frame.circle(spotOf(leg.longitude, leg.latitude), 6);
    frame.fill(palette.live, { halo: 3 });
  }
  for (const { longitude, latitude, type } of visits) {
    frame.circle(spotOf(longitude, latitude), 4.5);
    frame.fill(type === 'breach' ? palette.breaching : palette.watch, { halo: 3 });
  }
  const leg = Math.min(place.index, points.length - 2);
  const [from, to] = [points[leg], points[leg + 1]];
  const hasMoved = from && !isGap(from, to) && (from.x !== to.x || from.y !== to.y);
  frame.circle(place, 18);
  frame.fill(palette.selected, { opacity: 0.2 });
  frame.arrow(place, hasMoved ? Math.atan2(to.x - from.x, from.y - to.y) : undefined, 10);
  frame.fill(palette.selected, { halo: 3 });
  frame.label(timeOfDay(timeMs), place, -30, { color: palette.halo, ground: palette.selected });
}

/** The stretches between gaps. */
function runsOf(points: readonly TrackPoint[]): TrackPoint[][] {
  const runs: TrackPoint[][] = [];
  for (const [index, point] of points.entries()) {
    if (index === 0 || isGap(points[index - 1], point)) runs.push([]);
    runs[runs.length - 1].push(point);
  }
  return runs;
}

/** A lone position would leave no mark as a line. */
function traceRun(frame: Frame, run: readonly TrackPoint[]): void {
  if (run.length === 1) frame.circle(run[0], 1);
  else frame.trace(run);
}
