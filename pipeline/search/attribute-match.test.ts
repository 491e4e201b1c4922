import { expect, test } from 'vitest';
import { readWhere } from '../fences/read-where.ts';
import { attributeFilter, matchesFilter } from './attribute-match.ts';

test.each([
  ['7', [7, '7'], ['07', '7 ', 70, true, null, [7], undefined]],
  [7, [7, '7'], ['007', 8]],
  ['007', ['007'], [7, '7']],
  ['1.10', ['1.10', 1.1], ['1.1']],
  ['1767225600000000', [1767225600000000], [0]],
  [true, [true, 'true'], [false, 1]],
  ['FALSE', [false], [true, 0, '']],
  [{ lt: 20 }, [19.9, '19', -1], [20, '20', 'low', '', true, null, [1]]],
  [{ gte: '10', lte: 20 }, [10, '20'], [9, 21]],
  [{ gt: 0 }, [0.1], [0]],
  [{ in: ['7', 'X1', 9], lt: 8 }, [7, '7'], [9, 'X1']],
  [['7', 'X1'], [7, 'X1'], ['x1']],
])('%j matches %j, and not %j', (wanted, matching, others) => {
  const filter = attributeFilter(readWhere({ a: wanted }));
  expect([...matching, ...others].filter((a) => matchesFilter({ a }, filter))).toEqual(matching);
  expect(matchesFilter(undefined, filter)).toBe(false);
});

test('every condition must hold', () => {
  const filter = attributeFilter({ route: '7', battery: { lt: 20 } });
  expect(matchesFilter({ route: 7, battery: 5 }, filter)).toBe(true);
  expect(matchesFilter({ route: 7, battery: 50 }, filter)).toBe(false);
  expect(matchesFilter({ battery: 5 }, filter)).toBe(false);
});
