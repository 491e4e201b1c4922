import { expect, test } from 'vitest';
import { StayBudget } from './stay-budget.ts';

const fenceOf = (owner) => ({ id: 'f', owner });
const held = (count, owner) => Array(count).fill({ fence: fenceOf(owner) });
const vehicleOf = (owner) => ({ id: 'v', profile: { owner, tags: [] } });

test("a fleet that has used its pairs keeps the free ones, and takes none of another's", () => {
  const budget = new StayBudget();
  budget.enforce(1);
  const admits = (owner, count, fenceOwner = owner) =>
    budget.admits(vehicleOf(owner), held(count, owner), fenceOf(fenceOwner));
  for (let slot = 0; slot < 400; slot++) budget.note(slot, 'ann', 520);
  expect([admits('ann', 19), admits('ann', 20), admits('ann', 20, '')]).toEqual([true, false, true]);
  expect([admits('bob', 999), admits('bob', 1000)]).toEqual([true, false]);
  expect(budget.takeUnjudged(1e6).map(({ reason }) => reason)).toEqual([
    expect.stringContaining('200000 pairs'),
    expect.stringContaining('1000 fences at once'),
  ]);
  admits('ann', 20);
  expect(budget.takeUnjudged(1e6 + 1000)).toEqual([]);

  budget.note(0, 'ann', 0);
  expect(admits('ann', 20)).toBe(true);
});
