import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ALERTS } from '../../../../schemas/records/alert.ts';
import { writeGaps } from '../../../../schemas/records/gaps.ts';
import { VISITS } from '../../../../schemas/records/visit.ts';
import { alert, alertBlocks, NOON_MS } from '../../../../test/elastic/blocks.ts';
import { ask, openHistory } from '../../../../test/elastic/open-history.ts';
import { anyEpisode, HOUR_MS, label, START_MS } from '../../../../test/history/samples.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { showTimeOnSite } from '../../../history/time-on-site.ts';
import { VisitSums } from '../../../history/visit-sums.ts';

async function reportOf(parts, query = {}) {
  const sums = new VisitSums(
    { groupings: ['fence'], timeZone: 'UTC' },
    { ...query, nowMs: NOON_MS + HOUR_MS },
  );
  for await (const part of parts) await (Array.isArray(part) ? sums.addWhole(part) : sums.add(part));
  return (await sums.table.page((group) => showTimeOnSite(group, () => undefined))).items;
}

const exit = (fields = {}) => alert({ type: 'exit', timeMs: NOON_MS + 60_000, sequence: 1, ...fields });

describe.skipIf(!hasCluster)('visits that Elasticsearch adds up by fence', () => {
  it('give the same report as reading each', async () => {
    const { history } = openHistory();
    expect(await reportOf(history.visitsByFence({}))).toEqual([]);
    await history.write(ALERTS, alertBlocks(fc.sample(anyEpisode, { seed: 3, numRuns: 400 }).flat()));
    await history.refresh();
    const range = { fromMs: START_MS + 5 * HOUR_MS, toMs: START_MS + 20 * HOUR_MS };
    for (const query of [{}, range, { minSeconds: 1.5 }, { ...range, minSeconds: 3600, owner: 'acme' }]) {
      const expected = await reportOf(history.spans(VISITS, { ...query, withFences: true }), query);
      expect(expected.length).toBeGreaterThan(4);
      expect(await reportOf(history.visitsByFence(query), query)).toEqual(expected);
    }
    expect(await reportOf(history.visitsByFence({ partSize: 5, open: false }))).toEqual(
      await reportOf(history.visitsByFence({ open: false })),
    );
  });

  it('count beside those with gaps and those of 0.1.0, under the latest name', async () => {
    const { history, prefix, documents } = openHistory();
    const renamed = { fenceLabel: label('depot', '', 'A yard'), visitStartMs: NOON_MS + 30_000 };
    const visitGaps = writeGaps([[NOON_MS + 1000, NOON_MS + 11_000]]);
    await history.write(ALERTS, alertBlocks([exit()]));
    const [{ fence_key: _, ...old }] = await documents('visits');
    await ask('PUT', `/${prefix}-visits-2026.06/_doc/old`, { ...old, id: 'old' });
    await history.write(ALERTS, alertBlocks([exit(renamed), exit({ vehicleId: 'van', visitGaps })]));
    await history.refresh();
    expect(await reportOf(history.visitsByFence({}))).toEqual([
      { fenceId: 'depot', fenceName: 'A yard', visits: 4, durationSeconds: 200, unknownSeconds: 10 },
    ]);
  });

  it('count a visit once if it closes while they are read', async () => {
    const { history } = openHistory();
    await history.write(ALERTS, alertBlocks([alert({ type: 'enter' })]));
    await history.refresh();
    async function* parts() {
      for await (const part of history.visitsByFence({})) {
        await history.write(ALERTS, alertBlocks([exit()]));
        await history.refresh();
        yield part;
      }
    }
    expect(await reportOf(parts())).toMatchObject([{ visits: 1, durationSeconds: 3600 }]);
  });
});
