import { expect, it } from 'vitest';
import { duration } from './figures.ts';

it.each([
  [-1, '0 s'],
  [59.9, '59 s'],
  [60, '1 min'],
  [90, '1 min 30 s'],
  [3600, '1 h'],
  [3719, '1 h 1 min'],
  [71 * 3600, '71 h'],
  [100 * 3600, '4 days 4 h'],
  [30 * 86_400, '30 days'],
])('writes %d seconds as %s', (seconds, text) => expect(duration(seconds)).toBe(text));
