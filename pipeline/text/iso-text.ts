const MINUTE_MS = 60_000;
const MAX_REMEMBERED_MINUTES = 4096;

const SECONDS = Array.from({ length: 60 }, (_, second) => `${String(second).padStart(2, '0')}.`);
const MILLISECONDS = Array.from({ length: 1000 }, (_, ms) => `${String(ms).padStart(3, '0')}Z`);

const textsOfMinutes = new Map<number, string>();

/** The same as `toISOString` for a whole number of milliseconds, at a fraction of its cost. */
export function isoTime(timeMs: number): string {
  const minute = Math.floor(timeMs / MINUTE_MS);
  let start = textsOfMinutes.get(minute);
  if (start === undefined) {
    if (textsOfMinutes.size === MAX_REMEMBERED_MINUTES) textsOfMinutes.clear();
    start = new Date(minute * MINUTE_MS).toISOString().slice(0, -'00.000Z'.length);
    textsOfMinutes.set(minute, start);
  }
  const ms = (timeMs - minute * MINUTE_MS) | 0;
  return start + (SECONDS[(ms / 1000) | 0] + MILLISECONDS[ms % 1000]);
}
