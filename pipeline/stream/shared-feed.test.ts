import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { SharedFeed } from './shared-feed.ts';

const FORMAT = {
  topic: 'assignments',
  itemsOf({ value }) {
    const numbers = JSON.parse(new TextDecoder().decode(value));
    return { count: numbers.length, at: (index) => numbers[index] };
  },
  keysOf: (number) => ['all', number % 2 ? 'odd' : 'even'],
};

async function openFeed() {
  const { log } = (await startDriver({ workers: [] })).context.runtime;
  const follow = log.follow.bind(log);
  const state = { followers: 0, sent: 0 };
  log.follow = async (following) => {
    state.followers++;
    const follower = await follow(following);
    return { ...follower, stop: () => follower.stop().then(() => void state.followers--) };
  };
  const send = (count) =>
    log.append([
      { topic: 'assignments', value: JSON.stringify(Array.from({ length: count }, () => state.sent++)) },
    ]);
  return { feed: SharedFeed.of(log, FORMAT), state, send };
}

it('gives every reader each item once and in order, however they stall and resume, and ends with one follower', async () => {
  const { feed, state, send } = await openFeed();
  const readers = fc.array(
    fc.record({ stallsEvery: fc.integer({ min: 1, max: 30 }), resumesAt: fc.nat(40) }),
    { minLength: 1 },
  );
  const property = fc.asyncProperty(
    readers,
    fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }),
    async (habits, sizes) => {
      const first = state.sent;
      const runs = await Promise.all(
        habits.map(async ({ stallsEvery, resumesAt }) => {
          const run = { got: [] };
          const take = (number, _offset, place) => {
            run.got.push(number);
            if (run.got.length === resumesAt)
              run.stop = run.stop.then(async (stop) => stop()).then(() => start(run.place));
            run.place = [...place];
            return run.got.length % stallsEvery === 0 ? setImmediate() : undefined;
          };
          const start = (place) =>
            feed.read({ keys: ['all'], take, onGap: () => void run.got.push('gap') }, place);
          run.stop = start();
          await run.stop;
          return run;
        }),
      );
      for (const size of sizes) await send(size);
      const all = Array.from({ length: state.sent - first }, (_, index) => first + index);
      await vi.waitFor(
        () => expect([state.followers, ...runs.map(({ got }) => got)]).toEqual([1, ...runs.map(() => all)]),
        { timeout: 20_000, interval: 5 },
      );
      for (const { stop } of runs) await (await stop)();
      await vi.waitFor(() => expect(state.followers).toBe(0), { timeout: 20_000, interval: 5 });
    },
  );
  await fc.assert(property, { seed: 16, numRuns: 40 });
});

it('does not call a reader for what is filed under other keys', async () => {
  const { feed, state, send } = await openFeed();
  const [odd, idle] = [[], []];
  const read = (key, got) => feed.read({ keys: [key], take: (number) => void got.push(number), onGap() {} });
  const stops = await Promise.all([
    read('odd', odd),
    ...Array.from({ length: 1000 }, () => read('none', idle)),
  ]);
  await send(6);
  await vi.waitFor(() => expect(odd).toEqual([1, 3, 5]));
  expect([idle, state.followers]).toEqual([[], 1]);
  await Promise.all(stops.map((stop) => stop()));
});
