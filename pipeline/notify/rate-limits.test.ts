import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ALERT_TYPES } from '../../schemas/rules.ts';
import { admitAlert } from './rate-limits.ts';

const HOUR = 3600;

/** Each step is an alert at a second, with what sets it apart. */
function run(steps, { cooldownSeconds = 0, recipientCapPerHour = 100, ownerCapPerHour = 100 }) {
  const tallies = new Map();
  return steps.map((step) => {
    const { at, now = at, sms = '+1', email, ...fields } = typeof step === 'number' ? { at: step } : step;
    const alert = {
      type: 'breach',
      vehicleId: 'a',
      fenceId: 'f',
      timestamp: new Date(at * 1000).toISOString(),
      ...fields,
    };
    const destination = { ...(email ? { email } : { sms }), cooldownSeconds };
    return admitAlert(
      tallies,
      alert,
      destination,
      { nowMs: now * 1000, recipientCapPerHour, ownerCapPerHour },
      true,
    );
  });
}

it.each([
  [
    'a cooldown runs from the last message sent',
    { cooldownSeconds: 60 },
    [0, 30, 59, 60, 61],
    'sent held held sent+2 held',
  ],
  [
    'a cooldown hides no other vehicle, type or fence',
    { cooldownSeconds: 60 },
    [0, { at: 1, vehicleId: 'b' }, { at: 2, type: 'speeding' }, { at: 3, fenceId: 'g' }],
    'sent sent sent sent',
  ],
  [
    'late alerts cool each other, and leave the live cooldown alone',
    { cooldownSeconds: 60 },
    [1000, { at: 0, now: 1001 }, { at: 10, now: 1002 }, 1010],
    'sent sent held held',
  ],
  [
    'a cap opens again after an hour',
    { recipientCapPerHour: 2 },
    [0, 1, 2, HOUR, HOUR + 60, HOUR + 61],
    'sent last held held sent+2 last',
  ],
  [
    "an owner's cap covers its recipients, on one channel",
    { ownerCapPerHour: 2 },
    [0, { at: 1, sms: '+2' }, { at: 2, sms: '+3' }, { at: 3, email: 'a@b' }],
    'sent last held sent',
  ],
  [
    "routine messages leave a recipient's room for urgent ones, which have a cap too",
    { recipientCapPerHour: 2 },
    [...[0, 1, 2].map((at) => ({ at, type: 'exit' })), 3, { at: 4, type: 'silent' }, 5],
    'sent last held sent+1 last held',
  ],
  [
    "routine messages leave an owner's room for urgent ones",
    { ownerCapPerHour: 1 },
    [
      { at: 0, type: 'clear' },
      { at: 1, type: 'exit', sms: '+2' },
      { at: 2, sms: '+3' },
    ],
    'last held last',
  ],
  [
    "no owner uses up another's cap",
    { recipientCapPerHour: 1 },
    [0, 1, { at: 2, fenceOwner: 'acme' }],
    'last held last',
  ],
  [
    'an alert that a cap held starts no cooldown',
    { recipientCapPerHour: 1, cooldownSeconds: 600 },
    [0, HOUR, HOUR + 60],
    'last held last+1',
  ],
])('%s', (_name, limits, steps, expected) => {
  const words = run(steps, limits).map(({ reason, heldBack, cappedUntilMs }) =>
    reason ? 'held' : (cappedUntilMs ? 'last' : 'sent') + (heldBack ? `+${heldBack.count}` : ''),
  );
  expect(words.join(' ')).toBe(expected);
});

it('holds back the same urgent alerts, whatever routine ones come between them', () => {
  const step = fc.record({
    at: fc.nat(4 * HOUR),
    type: fc.constantFrom(...ALERT_TYPES),
    sms: fc.constantFrom('+1', '+2'),
  });
  const isUrgent = ({ type }) => ['breach', 'silent', 'alarm'].includes(type);
  fc.assert(
    fc.property(fc.array(step, { maxLength: 100, size: 'max' }), fc.nat(900), (drawn, cooldownSeconds) => {
      const steps = drawn.toSorted((one, other) => one.at - other.at);
      const reasons = (some) =>
        run(some, { recipientCapPerHour: 2, ownerCapPerHour: 3, cooldownSeconds }).map(
          ({ reason }) => reason,
        );
      expect(reasons(steps).filter((_, index) => isUrgent(steps[index]))).toEqual(
        reasons(steps.filter(isUrgent)),
      );
    }),
    { seed: 1, numRuns: 50 },
  );
});

it('keeps to the cap in every hour, and tells of every alert that it held', () => {
  fc.assert(
    fc.property(
      fc.array(fc.nat(1500), { maxLength: 100, size: 'max' }),
      fc.nat(600),
      (gaps, cooldownSeconds) => {
        let now = 0;
        const times = [...gaps, 2 * HOUR].map((gap) => (now += gap));
        const verdicts = run(times, { recipientCapPerHour: 3, cooldownSeconds });
        const sent = times.filter((_, index) => !verdicts[index].reason);
        for (let index = 3; index < sent.length; index++)
          expect(sent[index] - sent[index - 3]).toBeGreaterThan(HOUR);
        expect(verdicts.reduce((sum, { heldBack }) => sum + (heldBack?.count ?? 0), sent.length)).toBe(
          times.length,
        );
      },
    ),
    { seed: 1 },
  );
});
