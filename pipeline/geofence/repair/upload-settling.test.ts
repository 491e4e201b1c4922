import { expect, test } from 'vitest';
import { settledAtMs } from './upload-settling.ts';

const iso = (seconds: number) => new Date(1e12 + seconds * 1000).toISOString();

/** Each part is when it was received, and the seconds of its positions. Timely positions stand at 0 and 100. */
function settledSeconds(parts: [number, number[]][], between?: [fromPlace: number, toPlace: number]) {
  const late = parts.flatMap(([received, times]) =>
    times.map((time) => ({ timestamp: iso(time), late: true, receivedAt: iso(received) })),
  );
  late.sort((a, b) => a.timestamp.localeCompare(b.timestamp));
  const track = [{ timestamp: iso(0) }, ...late, { timestamp: iso(100) }];
  const atMs = settledAtMs(track)(...(between ?? [0, track.length - 1]));
  return atMs && (atMs - 1e12) / 1000;
}

test.each([
  ['a whole backlog need not wait', [[200, [20, 40, 60, 80]]], 0],
  ['one part with a hole waits briefly', [[200, [10, 20, 30]]], 203],
  ['a lone position may be the first of many', [[200, [50]]], 203],
  [
    'evenly spaced parts may go on backwards',
    [
      [200, [70]],
      [201, [40]],
    ],
    211,
  ],
  [
    'evenly spaced parts may go on forwards',
    [
      [200, [30]],
      [201, [60]],
    ],
    211,
  ],
  [
    'quick parts wait longer',
    [
      [200, [10, 20]],
      [201, [30]],
    ],
    211,
  ],
  [
    'slow parts wait for longer than their spacing',
    [
      [200, [10, 20]],
      [230, [30]],
    ],
    275,
  ],
  [
    'an old upload is no part of this one',
    [
      [200, [10, 20]],
      [900, [30]],
    ],
    903,
  ],
])('%s', (_name, parts, expected) => {
  expect(settledSeconds(parts)).toBe(expected);
});

test('among parts, one missing position is waited for, and a full stretch is not', () => {
  const parts = [
    [200, [10, 30, 40, 50, 60, 70]],
    [201, [80, 90]],
  ];
  expect(settledSeconds(parts, [1, 3])).toBe(211);
  expect(settledSeconds(parts, [2, 7])).toBe(0);
});

test('positions that come one by one wait for the upload to end, unless they keep to one direction', () => {
  const oneByOne = (times) => times.map((time, index) => [200 + index, [time]]);
  expect(settledSeconds(oneByOne([60, 10, 40, 20, 50, 30]), [2, 5])).toBe(215);
  expect(settledSeconds(oneByOne([10, 20, 30, 40, 50, 60]), [2, 5])).toBe(0);
  expect(settledSeconds(oneByOne([60, 50, 40, 30, 20, 10]), [2, 5])).toBe(0);
  expect(settledSeconds(oneByOne([60, 50, 40, 30, 20, 10]), [0, 2])).toBe(215);
});
