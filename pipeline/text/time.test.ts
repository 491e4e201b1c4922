import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, it } from 'vitest';
import { checkTimeZone, readTime, timeOrFault } from './time.ts';

const iso = (value, zone = 'UTC') => new Date(readTime(value, zone)).toISOString();
const instants = fc.integer({ min: Date.UTC(1974, 0), max: Date.UTC(2100, 0) });

describe('readTime', () => {
  it.each([
    '2026-03-14T13:05:00Z',
    '2026-03-14 13:05',
    '2026-03-14t13:05:00.000z',
    '2026-03-14T18:35:00+05:30',
    '2026-03-14T08:05:00-0500',
    '2026-03-14 15:05:00+02',
    '2026-03-14 13:05:00 UTC',
    '2026/3/14 13:05:00',
    '20260314T130500Z',
    '20260314130500',
    '14.03.2026 13:05',
    '14/03/26 13:05',
    '3/14/2026 1:05:00 PM',
    '14-Mar-2026 13:05',
    'March 14, 2026 at 1:05 pm',
    'Sat, 14 Mar 2026 13:05:00 GMT',
    'Sat Mar 14 2026 08:05:00 GMT-0500 (Central Daylight Time)',
    1773493500,
    '1773493500',
    1773493500000,
    1773493500000000,
  ])('reads %s', (value) => {
    expect(iso(value)).toBe('2026-03-14T13:05:00.000Z');
  });

  it.each([
    ['2026-02-29T00:00:00Z', /not a date and time that exists/],
    ['2026-04-31 10:00', /not a date and time that exists/],
    ['2026-01-01T25:00:00Z', /not a date and time that exists/],
    ['1969-12-31T23:59:59Z', /before 1970/],
    [-1, /before 1970/],
    ['03/04/2026 10:00', /day or the month first/],
    ['2026-01-01 10:00 CST', /give an offset/],
    ['yesterday', /must be ISO 8601/],
    [Number.NaN, /must be ISO 8601/],
    [null, /must be ISO 8601/],
  ])('refuses %s', (value, reason) => {
    expect(() => readTime(value, 'UTC')).toThrow(reason);
  });

  it('reads twelve o’clock and a stated order of day and month', () => {
    expect(iso('2026-01-01 12:30 AM')).toBe('2026-01-01T00:30:00.000Z');
    expect(timeOrFault('03/04/2026', 'UTC', 'dmy')).toBe(Date.UTC(2026, 3, 3));
    expect(timeOrFault('03/04/2026', 'UTC', 'mdy')).toBe(Date.UTC(2026, 2, 4));
  });

  it('takes the first of an hour that comes twice, and keeps the old offset in one that is skipped', () => {
    expect(iso('2026-11-01 01:30:00', 'America/Chicago')).toBe('2026-11-01T06:30:00.000Z');
    expect(iso('2026-03-08 02:30:00', 'America/Chicago')).toBe('2026-03-08T08:30:00.000Z');
  });

  it('reads back any instant, in any unit or zone', () => {
    const zones = fc.constantFrom('UTC', 'America/Chicago', 'Asia/Kolkata', 'Australia/Lord_Howe');
    const property = fc.property(instants, zones, (timeMs, zone) => {
      const local = DateTime.fromMillis(timeMs, { zone });
      for (const value of [local.toISO(), timeMs, timeMs / 1000, timeMs * 1000]) {
        expect(readTime(value, 'UTC')).toBe(timeMs);
      }
      const possible = local.getPossibleOffsets().map((time) => time.toMillis());
      expect(readTime(local.toISO({ includeOffset: false }), zone)).toBe(Math.min(...possible));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('gives a whole number or a fault for any text', () => {
    const texts = fc.oneof(
      fc.string(),
      fc.stringMatching(/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[-+.:Z\d]{0,9}$/),
    );
    const property = fc.property(texts, (text) => {
      const time = timeOrFault(text, 'Europe/Paris');
      return typeof time === 'string' || Number.isSafeInteger(time);
    });
    fc.assert(property, { seed: 2, numRuns: 2000 });
  });
});

it('checkTimeZone names the field', () => {
  expect(() => checkTimeZone('Europe/Paris', 'zone')).not.toThrow();
  expect(() => checkTimeZone('Mars/Olympus', 'zone')).toThrow(/^zone must be a time zone/);
});
