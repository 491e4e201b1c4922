import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Alert } from '../../schemas/alert.ts';
import { ALERT_TYPES } from '../../schemas/rules.ts';
import { alertMessage } from './message.ts';

const breach: Alert = {
  id: 'alert',
  type: 'breach',
  vehicleId: 'bus-12',
  fenceId: 'home',
  fenceName: 'Home',
  timestamp: '2027-01-01T03:05:00.000Z',
  createdAt: '2027-01-01T03:05:01.000Z',
  latitude: 30.281,
  longitude: -97.74,
  speed: 42,
  distanceMeters: 1219.4,
  thresholdMeters: 1000,
  center: { latitude: 30.27, longitude: -97.74 },
};
const write = (alert, remarks = {}) =>
  alertMessage({ id: 'id', alert: { ...breach, ...alert }, ...remarks }, 'America/Chicago');

it("says which vehicle and fence, how far, when in the reader's zone, and where", () => {
  expect(write({}).text).toBe(
    'bus-12 breached "Home" on 31 Dec 2026 at 21:05 CST, 1219 m from the centre (limit 1000 m), at 42 km/h.\n' +
      'https://www.openstreetmap.org/?mlat=30.28100&mlon=-97.74000',
  );
});

it('says when an alert is late, what was held back, and that the cap is reached', () => {
  const heldBack = { count: 3, since: '2027-01-01T02:00:00.000Z' };
  const { text, data } = write(
    { late: true },
    { heldBack, cappedUntilMs: Date.parse('2027-01-01T04:00:00Z') },
  );
  expect(text).toMatch(/^Late report: bus-12/);
  expect(text).toContain('3 more alerts were held back since 31 Dec 2026 at 20:00 CST.');
  expect(text).toContain('no more urgent messages until 31 Dec 2026 at 22:00 CST.');
  expect(write({ type: 'exit' }, { cappedUntilMs: 0 }).text).toContain('no more routine messages');
  expect(data).toEqual({ ...breach, late: true, heldBack });
});

it.each([
  [{}, 'Blue van', 'Blue van breached "Home"'],
  [{}, ' \n', 'bus-12 breached "Home"'],
  [{ fenceId: 'tether:bus-12', fenceName: 'tether:bus-12' }, 'Blue van', 'Blue van breached its tether'],
  [{ fenceId: 'tether:bus-12' }, undefined, 'bus-12 breached "Home"'],
  [{ fenceId: 'tether:car', fenceName: 'tether:car' }, 'Blue van', 'Blue van breached "Tether of car"'],
])('words %j for a vehicle named %j', (alert, vehicleName, expected) => {
  expect(write(alert, { vehicleName }).subject).toBe(expected);
});

it.each(ALERT_TYPES)('words %s in ASCII', (type) => {
  expect(write({ type, distanceMeters: undefined, speed: undefined }).text).toMatch(
    /^bus-12 [a-z ]+ "Home" [ -~\n]+$/,
  );
});

it('lets no name add a line, reverse the text or outgrow an SMS', () => {
  const unit = fc.oneof(
    fc.constantFrom('\r', '\n', '\u2028', '\u202e', '\0', '🚌'),
    fc.string({ unit: 'grapheme' }),
  );
  const name = fc.string({ unit, maxLength: 500, size: 'max' });
  fc.assert(
    fc.property(name, name, name, (vehicleId, fenceName, vehicleName) => {
      const { subject, text } = write({ vehicleId, fenceName }, { vehicleName });
      expect(subject).not.toMatch(/[\p{Cc}\p{Cs}\u2028\u202e]/u);
      expect(text.split('\n')).toHaveLength(2);
      expect(text.length).toBeLessThan(600);
    }),
    { seed: 1, numRuns: 50 },
  );
});
