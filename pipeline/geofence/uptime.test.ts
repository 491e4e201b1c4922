import { expect, test } from 'vitest';
import { ANY_PARTITION } from '../../schemas/records/position.ts';
import { Uptime } from './uptime.ts';

const DAY_MS = 86_400_000;

test("workers' ticks count only where there is no API", () => {
  const uptime = new Uptime();
  expect(uptime.observe({ timeMs: 1000, upSinceMs: 0 })).toBe(true);
  expect(uptime.observe({ timeMs: 2000, upSinceMs: 0, isFromApi: true })).toBe(true);
  expect(uptime.observe({ timeMs: 30_000, upSinceMs: 0 })).toBe(false);
  expect(uptime.observe({ timeMs: 61_000, upSinceMs: 60_000, isFromApi: true })).toBe(true);
  expect(uptime.record.outages).toEqual([[2000, 60_000]]);
  expect(uptime.observe({ timeMs: 61_000 + DAY_MS, upSinceMs: 0 })).toBe(true);
});

test('one API that restarts beside another is no outage', () => {
  const uptime = new Uptime();
  uptime.observe({ timeMs: 50_000, upSinceMs: 0, isFromApi: true });
  uptime.observe({ timeMs: 50_400, upSinceMs: 50_300, isFromApi: true });
  expect(uptime.record.outages).toEqual([]);
});

test('a position that waited out an outage proves no silence before it', () => {
  const uptime = new Uptime();
  uptime.observe({ timeMs: 50_000, upSinceMs: 0 });
  expect(uptime.wasListening(40_000, 50_200, 50_400)).toBe(true);
  expect(uptime.wasListening(50_000, 56_000, 58_000)).toBe(false);
});

test('a source that is cut off holds up the timers of its own vehicles alone', () => {
  const uptime = new Uptime();
  const tick = (timeMs, mqtt) => uptime.observe({ timeMs, upSinceMs: 0, connectedSinceMs: { mqtt } });
  const dueAtMs = (source) => uptime.dueAtMs('absence', 11_000, { timeMs: 1000, receivedAtMs: 1000 }, source);
  tick(2000, 500);
  expect([dueAtMs('mqtt'), dueAtMs(undefined)]).toEqual([11_000, 11_000]);
  tick(30_000, null);
  expect([dueAtMs('mqtt'), dueAtMs('gtfs-realtime'), dueAtMs(undefined)]).toEqual([40_000, 11_000, 11_000]);
  tick(35_000, 34_000);
  expect([dueAtMs('mqtt'), dueAtMs(undefined)]).toEqual([44_000, 11_000]);
  expect(uptime.wasListening(1000, 11_000, 35_000, 'mqtt')).toBe(false);
  expect(uptime.wasListening(1000, 11_000, 35_000)).toBe(true);
});

test('an open transaction holds up the timers of the vehicles whose positions can lie behind it', () => {
  const uptime = new Uptime();
  const tick = (timeMs, heldSinceMs) => uptime.observe({ timeMs, upSinceMs: 0, heldSinceMs });
  const dueTimes = () =>
    [0, ANY_PARTITION, 1, 'mqtt', undefined].map((source) =>
      uptime.dueAtMs('absence', 11_000, { timeMs: 1000, receivedAtMs: 1000 }, source),
    );
  tick(9000, undefined);
  // The sender has just started, and so does not know since when.
  tick(12_000, { 0: 0 });
  expect(dueTimes()).toEqual([15_000, 15_000, 11_000, 11_000, 11_000]);
  // Later transactions are open, but all that came before the deadline has been read.
  tick(12_500, { 0: 12_000, 1: 12_000 });
  expect(dueTimes()).toEqual(new Array(5).fill(11_000));
});
