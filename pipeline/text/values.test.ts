import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toDegrees } from './coordinates.ts';
import { toNumber } from './values.ts';

it('reads decimals to the same double as Number does', () => {
  const property = fc.property(fc.stringMatching(/^-?\d{1,12}(\.\d{1,12})?$/), (text) => {
    expect(toNumber(text)).toBe(Number(text));
  });
  fc.assert(property, { seed: 3, numRuns: 5000 });
});

it.each(['', ' ', '-', '.', '0x10', '1.2.3', 'Infinity', true, null, [5]])(
  'takes %j for no number',
  (value) => {
    expect(toNumber(value)).toBeNaN();
  },
);

it.each(['-97.5', '-97,5', '−97.5', ' -9.75E+1 ', '(97.5)', '97.5-', '97.5 W', 'W 97° 30′', `97°30'0"W`])(
  'reads the longitude %s',
  (text) => {
    expect(toDegrees(text, 'longitude')).toBe(-97.5);
  },
);

it('does not take a longitude for a latitude', () => {
  expect(toDegrees('45.5 W', 'latitude')).toBeNaN();
});
