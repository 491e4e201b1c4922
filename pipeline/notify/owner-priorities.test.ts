import { expect, test } from 'vitest';
import { OwnerPriorities } from './owner-priorities.ts';

test("a burst gives way to another owner, and none of the owner's later messages passes it", () => {
  const priorities = new OwnerPriorities();
  const burst = Array.from({ length: 2000 }, () => priorities.next('heavy', 0));
  expect([0, 9, 10, 99, 100, 1999].map((place) => burst[place])).toEqual([0, 0, 1, 1, 2, 3]);
  expect(priorities.next('light', 1)).toBe(0);
  expect([30_000, 90_000, 200_000].map((nowMs) => priorities.next('heavy', nowMs))).toEqual([3, 3, 0]);
});
