import { expect, test } from 'vitest';
import { destination } from '../geo/bearing.ts';
import { DAY_FENCES, DAY_INTERVAL_MS } from './noisy-day.ts';
import { scoreDay } from './score-day.ts';

const [{ geometry, radiusMeters }] = DAY_FENCES;

/** A letter is a position: inside, near the boundary, outside, or outside and lost. `[` is a breach and `]` a clear. */
function score(letters: string, marks: string) {
  const [longitude, latitude] = geometry.coordinates as number[];
  const truth = [...letters].map((letter, place) => ({
    ...destination(latitude, longitude, 270, radiusMeters + { i: -60, n: 10, o: 60, x: 60 }[letter]),
    timeMs: place * DAY_INTERVAL_MS,
    isLost: letter === 'x',
  }));
  const alerts = [...marks.matchAll(/\S/g)].map(({ 0: mark, index }) => ({
    type: mark === '[' ? 'breach' : 'clear',
    vehicleId: 'v',
    fenceId: 'circle',
    timestamp: new Date(index * DAY_INTERVAL_MS).toISOString(),
  }));
  const counts = Object.entries(scoreDay([{ vehicleId: 'v', truth, sent: [] }], alerts));
  return Object.fromEntries(counts.filter(([, count]) => count > 0));
}

test.each([
  ['iioooooii', '  [    ] ', { excursions: 1, breaches: 1 }],
  ['iioooooii', '', { excursions: 1, missed: 1 }],
  ['iiooooiii', '', {}],
  ['iiooxooii', '', {}],
  ['iioooooii', '  [ ][ ] ', { excursions: 1, breaches: 2, doubled: 1 }],
  ['iiiiinnii', ' []  []  ', { breaches: 2, false: 1, borderline: 1 }],
  ['oooooiiiiiooooo', '[', { excursions: 2, breaches: 1, merged: 1 }],
])('%s with "%s"', (letters, marks, expected) => {
  expect(score(letters, marks)).toEqual(expected);
});

test('alerts out of turn are an error', () => {
  expect(() => score('ooo', '[[')).toThrow('out of turn');
});
