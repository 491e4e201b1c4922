import { Pause, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { IconButton } from '../parts/buttons.tsx';
import { Select } from '../parts/form.tsx';
import { type Day, playheadMs } from '../state/playback.ts';
import { isGap, placeAt } from '../state/track.ts';
import { figure, timeOfDay } from '../text/figures.ts';

const PACES = { 1: '1×', 10: '10×', 60: '60×', 600: '600×' } as Record<string, string>;
const SLIDER_STEPS = 1000;

/** A slider over the day, with its visits as bands and its gaps hatched. */
export function Timeline({ day }: { day: Day }): JSX.Element {
  const { points } = day;
  const [startMs, endMs] = [points[0].timeMs, points[points.length - 1].timeMs];
  const spanMs = Math.max(1, endMs - startMs);
  const [isPlaying, setIsPlaying] = useState(false);
  const [pace, setPace] = useState(spanMs > 3 * 3_600_000 ? '600' : spanMs > 600_000 ? '60' : '10');
  useEffect(() => {
    if (!isPlaying) return;
    let lastMs = performance.now();
    let frame = requestAnimationFrame(function advance(): void {
      const nowMs = performance.now();
      playheadMs.value = Math.min(endMs, playheadMs.value + (nowMs - lastMs) * Number(pace));
      lastMs = nowMs;
      if (playheadMs.value < endMs) frame = requestAnimationFrame(advance);
      else setIsPlaying(false);
    });
    return () => cancelAnimationFrame(frame);
  }, [isPlaying, pace, endMs]);

  const timeMs = playheadMs.value;
  const { speedKmh, silentUntilMs } = placeAt(points, timeMs);
  const togglePlaying = (): void => {
    if (!isPlaying && timeMs >= endMs) playheadMs.value = startMs;
    setIsPlaying(!isPlaying);
  };
  return (
    <div class="timeline">
      <header>
        <IconButton
          icon={isPlaying ? Pause : Play}
          label={isPlaying ? 'Pause' : 'Play'}
          onClick={togglePlaying}
        />
        <p>
          <strong>{timeOfDay(timeMs)}</strong>
          {speedKmh !== undefined && `${figure(speedKmh)} km/h`}
          {silentUntilMs !== undefined && `No position until ${timeOfDay(silentUntilMs)}`}
        </p>
        <Select label="Pace" hidesLabel options={PACES} value={pace} onValue={setPace} />
      </header>
      <div class="track">
        <Bands day={day} />
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={timeOfDay(timeMs)}
          max={SLIDER_STEPS}
          value={Math.round(SLIDER_STEPS * shareOf(day, timeMs))}
          onInput={(event) => {
            playheadMs.value = startMs + (spanMs * event.currentTarget.valueAsNumber) / SLIDER_STEPS;
          }}
        />
      </div>
      <footer>
        <span>{timeOfDay(startMs)}</span>
        <span>{timeOfDay(endMs)}</span>
      </footer>
    </div>
  );
}

function Bands({ day }: { day: Day }): JSX.Element {
  const { points, visits } = day;
  const band = (key: string, kind: string, fromMs: number, toMs: number): JSX.Element => (
    <i
      key={key}
      class={kind}
      style={{ left: `${100 * shareOf(day, fromMs)}%`, right: `${100 - 100 * shareOf(day, toMs)}%` }}
    />
  );
  // The slider is drawn again for each frame of a playback, and a day can have 100,000 points.
  return useMemo(
    () => (
      <>
        {points
          .slice(1)
          .flatMap((to, index) =>
            isGap(points[index], to) ? band(`${index}`, 'gap', points[index].timeMs, to.timeMs) : [],
          )}
        {visits.map(({ id, type, start, end }) =>
          band(id, type, Date.parse(start), end ? Date.parse(end) : Infinity),
        )}
      </>
    ),
    [day],
  );
}

/** How far along the slider a time is, from 0 to 1. */
function shareOf({ points }: Day, timeMs: number): number {
  const [startMs, endMs] = [points[0].timeMs, points[points.length - 1].timeMs];
  return Math.max(0, Math.min(1, (timeMs - startMs) / Math.max(1, endMs - startMs)));
}
