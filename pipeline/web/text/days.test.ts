import { expect, it } from 'vitest';
import { chartColumns } from './chart-columns.ts';
import { rangeFault } from './days.ts';

it.each([
  ['', '2026-03-04', /“From” needs a whole date/],
  ['2026-02-30', '2026-03-04', /“From” needs a whole date/],
  ['2026-03-04', '20266-03-04', /“To” needs a whole date/],
  ['2026-03-05', '2026-03-04', /is after/],
  ['2926-03-04', '2926-03-04', /in the future/],
])('finds fault with the range from "%s" to "%s"', (first, last, fault) => {
  expect(rangeFault(first, last)).toMatch(fault);
});

it('charts a long range by month', () => {
  const rows = ['2026-01-01', '2026-01-31', '2026-03-31'].map((day) => ({ day, distanceMeters: 5 }));
  const { period, columns } = chartColumns(rows, '2026-01-01', '2026-03-31');
  expect([period, columns.map(({ meters }) => meters)]).toEqual(['month', [10, 0, 5]]);
});
