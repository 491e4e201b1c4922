import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WEEKDAYS } from '../../schemas/fence.ts';
import { at, backUpAt, fence, iso, scenarios, tick } from '../../test/scenario.ts';
import { Arming } from './schedule.ts';

const HOUR = 3600;
const between = (rule) => fence({ rule, startsAt: iso(100), endsAt: iso(200) });
const nightly = fence({
  rule: 'keep-in',
  schedule: { timeZone: 'UTC', windows: [{ days: ['mon'], from: '22:00', to: '06:00' }] },
});

scenarios([
  ['outside its times', [between('keep-in'), at(0, 0), at(99, 5000), at(200, 5000), tick(900)], []],
  ['already outside when it arms', [between('keep-in'), at(0, 5000), tick(99), tick(100)], ['breach@100']],
  [
    'and still when it ends',
    [between('keep-in'), at(0, 5000), tick(100), tick(200)],
    ['breach@100', 'clear@200 disarmed'],
  ],
  ['armed around a parked vehicle', [between('watch'), at(0, 0), tick(100)], ['enter@100 initial']],
  [
    'the same, told by a position',
    [between('watch'), at(0, 0), at(150, 0), at(300, 0)],
    ['enter@150 initial', 'exit@200 disarmed'],
  ],
  ['driving in once it is armed', [between('watch'), at(0, 5000), at(150, 0)], ['enter@150']],
  [
    'a position still on its way when it arms',
    [between('keep-in'), at(0, 5000), tick(100), at(98, 5000, { received: 101 }), at(110, 5000)],
    ['breach@100'],
  ],
  [
    'a position still on its way when it ends',
    [between('keep-in'), at(150, 5000), tick(200), at(198, 5000, { received: 201 }), tick(300)],
    ['breach@150', 'clear@200 disarmed'],
  ],
  [
    'it came home while we were down',
    [between('keep-in'), at(0, 5000), backUpAt(120), at(50, 0, { received: 125 }), tick(190)],
    [],
  ],
  [
    'across midnight',
    [nightly, at(21 * HOUR, 0), at(25 * HOUR, 5000), at(31 * HOUR, 5000), at(47 * HOUR, 5000)],
    [`breach@${25 * HOUR}`, `clear@${30 * HOUR} disarmed`],
  ],
  [
    'a recording goes by its own clock',
    [
      nightly,
      at(12 * HOUR, 5000, { received: 900 * HOUR }),
      tick(901 * HOUR),
      at(23 * HOUR, 0, { received: 901 * HOUR }),
    ],
    [],
  ],
  [
    'no dwell after the end',
    [fence({ endsAt: iso(50), dwellSeconds: 60 }), at(0, 0), tick(500)],
    ['enter@0 initial', 'exit@50 disarmed'],
  ],
]);

test.each([
  [
    'spring: a night one hour short',
    '22:00',
    '06:00',
    '2026-03-08T09:00Z',
    '2026-03-08T04:00Z',
    '2026-03-08T11:00Z',
  ],
  [
    'autumn: a night one hour long',
    '22:00',
    '06:00',
    '2026-11-01T09:00Z',
    '2026-11-01T03:00Z',
    '2026-11-01T12:00Z',
  ],
  [
    'a start in the skipped hour',
    '02:30',
    '04:00',
    '2026-03-08T08:30Z',
    '2026-03-08T08:00Z',
    '2026-03-08T09:00Z',
  ],
  [
    'the second of a doubled hour',
    '01:15',
    '01:45',
    '2026-11-01T07:30Z',
    '2026-11-01T07:15Z',
    '2026-11-01T07:45Z',
  ],
])('%s', (_name, from, to, time, start, end) => {
  const arming = new Arming({ schedule: { timeZone: 'America/Chicago', windows: [{ from, to }] } });
  expect(arming.spanAt(Date.parse(time))).toEqual({
    isArmed: true,
    fromMs: Date.parse(start),
    toMs: Date.parse(end),
  });
});

test('all day and every day never switches', () => {
  const arming = new Arming({
    schedule: { timeZone: 'Europe/Berlin', windows: [{ from: '00:00', to: '24:00' }] },
  });
  expect(arming.spanAt(Date.parse('2026-03-28'))).toEqual({
    isArmed: true,
    fromMs: -Infinity,
    toMs: Infinity,
  });
});

test('spans agree with the wall clock', () => {
  const time = fc
    .integer({ min: 0, max: 95 })
    .map((quarter) => new Date(quarter * 900_000).toISOString().slice(11, 16));
  const window = fc.record({ days: fc.subarray([...WEEKDAYS], { minLength: 1 }), from: time, to: time });
  const zone = fc.constantFrom('America/Chicago', 'Australia/Lord_Howe', 'Asia/Kathmandu', 'Europe/London');
  const day = fc.constantFrom(
    '2026-03-07',
    '2026-03-28',
    '2026-04-04',
    '2026-10-03',
    '2026-10-24',
    '2026-10-31',
  );
  fc.assert(
    fc.property(
      zone,
      fc.array(window, { minLength: 1, maxLength: 3 }),
      day,
      fc.nat(2 * 86_400_000),
      (timeZone, windows, date, ms) => {
        const clock = new Intl.DateTimeFormat('en-GB', {
          timeZone,
          weekday: 'short',
          hour: '2-digit',
          minute: '2-digit',
        });
        const isArmedAt = (timeMs) => {
          const [today, now] = clock.format(timeMs).toLowerCase().split(/,? /);
          const yesterday = WEEKDAYS.at(WEEKDAYS.indexOf(today) - 1);
          return windows.some(({ days, from, to }) =>
            from < to
              ? days.includes(today) && from <= now && now < to
              : (days.includes(today) && from <= now) || (days.includes(yesterday) && now < to),
          );
        };
        const timeMs = Date.parse(date) + ms;
        const { isArmed, fromMs, toMs } = new Arming({ schedule: { timeZone, windows } }).spanAt(timeMs);
        expect(isArmed).toBe(isArmedAt(timeMs));
        if (!Number.isFinite(toMs)) return;
        expect([fromMs - 1, fromMs, toMs - 1, toMs].map(isArmedAt)).toEqual([
          !isArmed,
          isArmed,
          isArmed,
          !isArmed,
        ]);
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});
