import fc from 'fast-check';
import { DateTime } from 'luxon';
import { expect, it } from 'vitest';
import type { Visit } from '../../schemas/alert.ts';
import type { Grouping } from '../../schemas/report.ts';
import { showTimeOnSite } from './time-on-site.ts';
import { VisitSums } from './visit-sums.ts';

const HOUR_SECONDS = 3600;
const QUARTER_MS = 900_000;

function visit(start: string, end: string | null, fields = {}) {
  return { vehicleId: 'bus', fenceId: 'depot', fenceName: 'Depot', start, end, ...fields } as Visit;
}

async function report(visits: Visit[], groupings: Grouping[], options = {}) {
  const layout = { groupings, timeZone: options.timeZone ?? 'UTC' };
  const sums = new VisitSums(layout, { nowMs: Date.parse('2026-01-01T12:00Z'), ...options });
  const numbers = Uint32Array.from(visits.keys());
  await sums.add({
    startMs: Float64Array.from(visits, ({ start }) => Date.parse(start)),
    endMs: Float64Array.from(visits, ({ end }) => (end === null ? Infinity : Date.parse(end))),
    vehicles: { numbers, values: visits.map(({ vehicleId }) => vehicleId) },
    fences: groupings.includes('fence') ? { numbers, values: visits } : undefined,
    gaps: new Map(),
  });
  return (await sums.table.page((group) => showTimeOnSite(group, () => undefined))).items;
}

it.each([
  ['America/Chicago', '2026-03-08', 23],
  ['America/Chicago', '2026-11-01', 25],
  ['America/Havana', '2026-03-08', 23],
  ['America/Havana', '2026-11-01', 25],
  ['America/Santiago', '2026-04-04', 25],
  ['Australia/Lord_Howe', '2026-10-04', 23.5],
  ['Asia/Kathmandu', '2026-06-01', 24],
])('in %s, %s lasts %d hours', async (timeZone, day, hours) => {
  const rows = await report([visit('2026-01-01T00:00Z', '2026-12-01T00:00Z')], ['day'], { timeZone });
  expect(rows.find((row) => row.day === day)).toEqual({
    day,
    visits: 1,
    durationSeconds: hours * HOUR_SECONDS,
  });
});

it('gives each quarter of an hour to the day that its clocks show', async () => {
  const zones = fc.constantFrom(
    'America/Havana',
    'America/Santiago',
    'Pacific/Apia',
    'Asia/Kathmandu',
    'Europe/London',
  );
  const starts = fc.constantFrom('2011-12-28', '2026-03-27', '2026-04-03', '2026-09-04', '2026-10-30');
  const property = fc.asyncProperty(
    zones,
    starts,
    fc.nat(200),
    fc.integer({ min: 1, max: 300 }),
    async (zone, start, skipped, length) => {
      const atMs = (quarter: number) => Date.parse(start) + (skipped + quarter) * QUARTER_MS;
      const expected = {};
      for (let quarter = 0; quarter < length; quarter++) {
        const day = DateTime.fromMillis(atMs(quarter), { zone }).toISODate() as string;
        expected[day] = (expected[day] ?? 0) + QUARTER_MS / 1000;
      }
      const [from, to] = [0, length].map((quarter) => new Date(atMs(quarter)).toISOString());
      const rows = await report([visit(from, to)], ['day'], { timeZone: zone });
      expect(Object.fromEntries(rows.map((row) => [row.day, row.durationSeconds]))).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 5 });
});

it('clips to the range, and counts an open visit up to now', async () => {
  const visits = [visit('2026-01-01T08:00Z', '2026-01-01T09:30Z'), visit('2026-01-01T11:00Z', null)];
  const [fromMs, toMs] = ['2026-01-01T09:00Z', '2026-01-01T11:15Z'].map(Date.parse);
  expect(await report(visits, ['vehicle'])).toEqual([{ vehicleId: 'bus', visits: 2, durationSeconds: 9000 }]);
  expect(await report(visits, ['vehicle'], { fromMs, toMs })).toEqual([
    { vehicleId: 'bus', visits: 2, durationSeconds: 2700 },
  ]);
  expect(await report([visits[1]], ['vehicle'], { fromMs: Date.parse('2026-01-02') })).toEqual([]);
});

it('counts a visit of no length, and one that a fast clock starts after now', async () => {
  const visits = [visit('2026-01-01T08:00Z', '2026-01-01T08:00Z'), visit('2026-01-01T12:05Z', null)];
  expect(await report(visits, ['day'])).toEqual([{ day: '2026-01-01', visits: 2, durationSeconds: 0 }]);
});

it("keeps two owners' fences of one id apart, each under its latest name", async () => {
  const times = ['2026-01-01T08:00Z', '2026-01-01T08:01Z'] as const;
  const visits = [
    visit(...times, { fenceOwner: 'acme' }),
    visit(...times),
    visit(...times, { fenceName: 'Yard' }),
  ];
  expect(await report(visits, ['fence'])).toEqual([
    { fenceId: 'depot', fenceName: 'Yard', visits: 2, durationSeconds: 120 },
    { fenceId: 'depot', fenceName: 'Depot', fenceOwner: 'acme', visits: 1, durationSeconds: 60 },
  ]);
});

it('counts overlapping visits once, in whatever order they are read', async () => {
  const at = (from: string, to: string) => visit(`2026-01-01T${from}Z`, `2026-01-01T${to}Z`);
  const visits = [at('08:30', '09:30'), at('10:00', '10:30'), at('08:40', '08:50'), at('08:00', '09:00')];
  expect(await report(visits, ['vehicle'])).toEqual([{ vehicleId: 'bus', visits: 2, durationSeconds: 7200 }]);
});
