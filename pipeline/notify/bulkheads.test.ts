import { expect, it } from 'vitest';
import { BurstSpacer } from '../concurrency/burst-spacer.ts';
import { ATTEMPTS_AT_ONCE, Bulkheads, bulkheadKeysOf } from './bulkheads.ts';

const keys = (fenceOwner, webhook, vehicleId = 'van') =>
  bulkheadKeysOf({ alert: { fenceOwner, vehicleId }, destination: { webhook } });

/** Starts attempts that never end, as many as are let in. */
function hang(bulkheads, owner, urls) {
  const all = urls.flatMap((url) =>
    Array.from({ length: 50 }, (_, number) => keys(owner, url, `v${number}`)),
  );
  return all.filter(
    (one) => bulkheads.postponement(one, 0) === undefined && bulkheads.run(one, () => new Promise(() => {})),
  ).length;
}

it("lets an owner reach a host, and even a URL, where another's webhooks hang", () => {
  const bulkheads = new Bulkheads();
  expect(
    hang(
      bulkheads,
      'heavy',
      [1, 2, 3, 4, 5].map((path) => `https://hooks.example/${path}`),
    ),
  ).toBe(64);
  expect(bulkheads.postponement(keys('heavy', 'https://hooks.example/6'), Date.now())).toBeGreaterThan(0);
  expect(bulkheads.postponement(keys('light', 'https://hooks.example/1'), Date.now())).toBeUndefined();
});

it('keeps places free though several owners hang on many hosts', () => {
  const bulkheads = new Bulkheads();
  const urls = Array.from({ length: 40 }, (_, number) => `https://host-${number}.example/`);
  const held = ['a', 'b', 'c', 'd', 'e'].map((owner) => hang(bulkheads, owner, urls));
  expect(held).toEqual([256, 128, 64, 32, 16]);
  expect(held.reduce((sum, count) => sum + count)).toBeLessThan(ATTEMPTS_AT_ONCE);
});

it("spreads an owner's burst in order, and makes no other owner wait", () => {
  const spacer = new BurstSpacer();
  const times = Array.from({ length: 10_000 }, () => spacer.waitMs('heavy', 5000));
  expect([times[99], times[100], times.at(-1)]).toEqual([0, 1, 9900]);
  expect(spacer.waitMs('light', 5000)).toBe(0);
  expect([spacer.waitMs('heavy', 6000), spacer.waitMs('heavy', 20_000)]).toEqual([8901, 0]);
});
