import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { AlertBlockWriter, AlertRow, packAlerts } from './blocks/alert-block.ts';
import { withExpressLane } from './express-lane.ts';
import { decodePacked } from './messages.ts';

/** A record for each list of owners and counts. An alert is named by its owner and its number among that owner's. */
function logOf(blocks) {
  const counts = {};
  return blocks.map((parts, offset) => {
    const writer = new AlertBlockWriter();
    for (const [owner, count] of parts) {
      const profile = { owner, tags: [] };
      for (let left = count; left > 0; left--) {
        counts[owner] = (counts[owner] ?? 0) + 1;
        writer.add(Object.assign(new AlertRow(), { profile, vehicleId: `${owner} ${counts[owner]}` }));
      }
    }
    return { offset, key: null, timeMs: offset, value: packAlerts(writer.finish()) };
  });
}

const namesIn = (messages) => messages.flatMap((message) => message.unpack().vehicleIds);

/** A stage whose work on a heavy owner's alerts takes a second. */
function stageOver(records, { failsAt = undefined } = {}) {
  const sent = [];
  let followers = 0;
  async function follow({ from, handle }) {
    followers++;
    void (async () => {
      for (const record of records.slice(from[0])) await handle({ partition: 0, records: [record] });
    })();
    return { stop: async () => followers-- };
  }
  const context = { catalogue: { hasOwners: true }, runtime: { log: { follow } } };
  const handle = withExpressLane('skip', async (batch) => {
    const names = namesIn(batch.records);
    if (names.length > 100) await new Promise((resolve) => setTimeout(resolve, 1000));
    if (names.includes(failsAt)) {
      failsAt = undefined;
      throw new Error('Kafka is down');
    }
    sent.push(...names);
  });
  async function take(from, to) {
    const handled = handle({ partition: 0, records: records.slice(from, to).map(decodePacked) }, context);
    const [outcome] = await Promise.all([handled.catch((error) => error), vi.advanceTimersByTimeAsync(1001)]);
    await vi.advanceTimersByTimeAsync(0);
    return outcome;
  }
  return { sent, take, followerCount: () => followers };
}

test("a light owner's alerts pass a burst, in the batch in hand and far behind it", async () => {
  vi.useFakeTimers();
  const burst = ['heavy', 500];
  const stage = stageOver(
    logOf([
      [burst, ['light', 1]],
      [burst],
      [burst],
      [
        ['light', 2],
        ['heavy', 1],
      ],
    ]),
  );
  await stage.take(0, 1);
  expect(stage.sent.slice(0, 4)).toEqual(['light 1', 'light 2', 'light 3', 'heavy 1']);
  await stage.take(1, 4);
  await vi.runAllTimersAsync();
  expect([stage.sent.length, stage.sent.at(-1), stage.followerCount()]).toEqual([1504, 'heavy 1501', 0]);
  vi.useRealTimers();
});

test('an alert that fails on its way ahead fails the batch, and is not lost', async () => {
  vi.useFakeTimers();
  const stage = stageOver(logOf([[['heavy', 500]], [['light', 1]]]), { failsAt: 'light 1' });
  expect(await stage.take(0, 1)).toEqual(new Error('Kafka is down'));
  await stage.take(0, 2);
  expect(stage.sent).toContain('light 1');
  vi.useRealTimers();
});

test("each alert is sent once, and each owner's keep their order", async () => {
  vi.useFakeTimers();
  const part = fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.constantFrom(1, 3, 60, 150));
  const block = fc.array(part, { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(block, { maxLength: 12 }),
      fc.integer({ min: 1, max: 4 }),
      async (blocks, size) => {
        const records = logOf(blocks);
        const stage = stageOver(records);
        for (let from = 0; from < records.length; from += size)
          await Promise.all([stage.take(from, from + size), vi.advanceTimersByTimeAsync(15_000)]);
        const byOwner = (names) => names.toSorted((one, other) => one[0].localeCompare(other[0]));
        expect(byOwner(stage.sent)).toEqual(byOwner(namesIn(records.map(decodePacked))));
      },
    ),
    { seed: 16, numRuns: 60 },
  );
  vi.useRealTimers();
});
