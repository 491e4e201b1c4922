import { describe, expect, it } from 'vitest';
import { ALERTS } from '../../../../schemas/records/alert.ts';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import { VISITS } from '../../../../schemas/records/visit.ts';
import { alert, alertBlocks, position, positionBlocks } from '../../../../test/elastic/blocks.ts';
import { ask, indexNames, openHistory } from '../../../../test/elastic/open-history.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';

const DAY_MS = 86_400_000;
const monthMs = (number) => Date.UTC(2000, number, 15);
const at = (times, fields = {}) => positionBlocks(times.map((timeMs) => position({ timeMs, ...fields })));

async function found(history, record, query = {}) {
  await history.refresh();
  return (await history.search(record, { limit: 20_000, ...query })).matches.map(({ item }) => item);
}

describe.skipIf(!hasCluster)('the number of indices', () => {
  it('is bounded for a position on each of 9,000 days, and each is stored once', async () => {
    const { history, prefix } = openHistory({ indexPeriod: 'day' });
    const times = Array.from({ length: 9000 }, (_, day) => Date.UTC(2000, 0, 1 + day));
    const countIndices = async () => (await indexNames(prefix)).filter((name) => name !== 'vehicles').length;
    await history.write(POSITIONS, at(times));
    expect(await countIndices()).toBe(25);

    const nowMs = Date.now();
    await history.write(POSITIONS, at([nowMs], { vehicleId: 'van' }));
    const today = new Date(nowMs).toISOString().slice(0, 10).replaceAll('-', '.');
    expect(await indexNames(prefix)).toContain(`positions-${today}`);

    // Another process, with another setting, gets them again.
    await openHistory({ prefix, indexPeriod: 'month' }).history.write(POSITIONS, at(times));
    const stored = await found(history, POSITIONS, { vehicleId: 'bus' });
    expect(stored.map(({ timestamp }) => Date.parse(timestamp))).toEqual(times);
    expect(await countIndices()).toBe(26);

    // Retention makes room for more indices, but a day stays where it is.
    await history.dropBefore(times[5000]);
    await history.write(POSITIONS, at(times.slice(5000)));
    expect(await found(history, POSITIONS, { vehicleId: 'bus' })).toHaveLength(4000);

    await history.erase([POSITIONS], { vehicleId: 'bus' });
    expect(await found(history, POSITIONS)).toMatchObject([{ vehicleId: 'van' }]);
  });

  it('stays so when processes race, and visits in the shared index close and expire', async () => {
    const { history, prefix } = openHistory();
    const other = openHistory({ prefix }).history;
    const visit = (month, fields = {}) =>
      alert({ timeMs: monthMs(month), visitStartMs: monthMs(month), ...fields });
    await history.setUp();
    // As many as the release may have made.
    for (const kind of ['alerts', 'visits'])
      for (let year = 1970; year < 1993; year++) await ask('PUT', `/${prefix}-${kind}-${year}.01`);
    const months = Array.from({ length: 100 }, (_, month) => month);
    await Promise.all([
      history.write(ALERTS, alertBlocks(months.map((month) => visit(month)))),
      other.write(ALERTS, alertBlocks(months.slice(0, 60).map((month) => visit(month)))),
    ]);
    expect((await indexNames(prefix)).length).toBeLessThanOrEqual(2 * 26);
    expect(await found(history, ALERTS)).toHaveLength(100);

    const exits = [monthMs(1) + DAY_MS, monthMs(200)].map((timeMs, month) =>
      visit(1 - month, { type: 'exit', timeMs }),
    );
    await other.write(ALERTS, alertBlocks(exits));
    expect(await found(history, VISITS, { open: true })).toHaveLength(98);
    await history.dropBefore(monthMs(150));
    expect(await found(history, VISITS, { open: true })).toHaveLength(98);
    expect(await found(history, VISITS, { open: false })).toMatchObject([
      { start: '2000-01-15T00:00:00.000Z' },
    ]);
    expect(await found(history, ALERTS)).toMatchObject([{ type: 'exit' }]);
  });
});
