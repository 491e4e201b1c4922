import { expect, it } from 'vitest';
import { inFormTerms } from './form-terms.ts';

const LABELS = new Map(
  Object.entries({
    name: 'Name',
    startsAt: 'Starts',
    endsAt: 'Ends',
    where: 'Only while',
    'notify.0.sms': 'Phone',
  }),
);

it.each([
  ['endsAt must be after startsAt', '“Ends” must be after “Starts”'],
  [
    'notify.0.sms must name a place where it rings, but is "endsAt"',
    '“Phone” must name a place where it rings, but is "endsAt"',
  ],
  ['where.battery.lt must be a number', '“Only while” must be a number'],
  ['The server cannot be reached.', 'The server cannot be reached.'],
])('rewords %s', (message, reworded) => {
  expect(inFormTerms(message, LABELS)).toBe(reworded);
});
