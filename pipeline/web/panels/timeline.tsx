import { Pause, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { IconButton } from '../parts/buttons.tsx';
import { Select } from '../parts/form.tsx';
import { type Day, placeAt, playheadMs } from '../state/playback.ts';
import { figure, timeOfDay } from '../text/figures.ts';

const PACES = { 1: '1×', 10: '10×', 60: '60×', 600: '600×' } as Record<string, string>;
const SLIDER_STEPS = 1000;

/** A slider over the day, with its visits as bands. */
export function Timeline({ day: { points, visits } }: { day: Day }): JSX.Element {
  const [startMs, endMs] = [points[0].timeMs, points[points.length - 1].timeMs];
  const spanMs = Math.max(1, endMs - startMs);
  const [isPlaying, setIsPlaying] = useState(false);
  const [pace, setPace] = useState(spanMs > 3 * 3_600_000 ? '600' : spanMs > 600_000 ? '60' : '10');
  useEffect(() => {
    if (!isPlaying) return;
    if (playheadMs.value >= endMs) playheadMs.value = startMs;
    let lastMs = performance.now();
    let frame = requestAnimationFrame(function advance(): void {
      const nowMs = performance.now();
      playheadMs.value = Math.min(endMs, playheadMs.value + (nowMs - lastMs) * Number(pace));
      lastMs = nowMs;
      if (playheadMs.value < endMs) frame = requestAnimationFrame(advance);
      else setIsPlaying(false);
    });
    return () => cancelAnimationFrame(frame);
  }, [isPlaying, pace]);

  const timeMs = playheadMs.value;
  const { speedKmh } = placeAt(points, timeMs);
  const shareOf = (atMs: number): number => Math.max(0, Math.min(1, (atMs - startMs) / spanMs));
  return (
    <div class="timeline">
      <header>
        <IconButton
          icon={isPlaying ? Pause : Play}
          label={isPlaying ? 'Pause' : 'Play'}
          onClick={() => setIsPlaying(!isPlaying)}
        />
        <p>
          <strong>{timeOfDay(timeMs)}</strong>
          {speedKmh !== undefined && `${figure(speedKmh)} km/h`}
        </p>
        <Select label="Pace" hidesLabel options={PACES} value={pace} onValue={setPace} />
      </header>
      <div class="track">
        {visits.map(({ id, type, start, end }) => (
          <i
            key={id}
            class={type}
            style={{
              left: `${100 * shareOf(Date.parse(start))}%`,
              right: `${100 - 100 * shareOf(end ? Date.parse(end) : endMs)}%`,
            }}
          />
        ))}
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={timeOfDay(timeMs)}
          max={SLIDER_STEPS}
          value={Math.round(SLIDER_STEPS * shareOf(timeMs))}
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
