import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { areaContains } from '../../pipeline/geo/box.ts';
import { valueAt } from '../../pipeline/history/span-columns.ts';
import type { Query } from '../../pipeline/ports/history.ts';
import { attributeFilter, matchesFilter } from '../../pipeline/search/attribute-match.ts';
import { closesVisit, opensVisit, showAlert, showVisit } from '../../pipeline/stream/blocks/alert-view.ts';
import { positionId, showPosition } from '../../pipeline/stream/blocks/position-view.ts';
import { ALERTS } from '../../schemas/records/alert.ts';
import { RECORDS } from '../../schemas/records/all.ts';
import { POSITIONS } from '../../schemas/records/position.ts';
import { VISITS } from '../../schemas/records/visit.ts';
import {
  alertBlock,
  anyEpisode,
  anyPosition,
  area,
  distinct,
  FENCE_IDS,
  OWNERS,
  positionBlock,
  time,
  VEHICLES,
} from '../history/samples.ts';
import { expectSame, type Opened, type OpenHistory, readAll } from './history-port-fixture.ts';

const SEED = 5;
const maybe = <Value>(arbitrary: fc.Arbitrary<Value>) =>
  fc.oneof(fc.constant(undefined), fc.constant(undefined), arbitrary);
const anyQuery = {
  owner: maybe(fc.constantFrom(...OWNERS, 'nobody')),
  vehicleId: maybe(fc.constantFrom(...VEHICLES, 'unknown')),
  fromMs: maybe(time),
  toMs: maybe(time),
  descending: fc.boolean(),
  limit: fc.constantFrom(150, 1000),
  area: fc.option(area, { nil: undefined, freq: 3 }),
};

/** Every search of the history finds what brute force finds. */
export function historyPortSearches(open: OpenHistory, numRuns = 40): void {
  const positions = fc.sample(anyPosition, { seed: SEED, numRuns: 4000 });
  const alerts = fc.sample(anyEpisode, { seed: SEED, numRuns: 2500 }).flat();
  const storedPositions = distinct(positions, positionId).map(showPosition);
  const storedAlerts = distinct(alerts.map(showAlert), ({ id }) => id);
  const visitRows = [
    ...alerts.filter(({ type }) => closesVisit(type)),
    ...alerts.filter(({ type }) => opensVisit(type)),
  ];
  const storedVisits = distinct(visitRows.map(showVisit), ({ id }) => id);
  let history: Opened;

  beforeAll(async () => {
    history = await open();
    // Each write repeats some of the one before, and the last stays unsaved.
    for (const [from, to] of [
      [0, 0.7],
      [0.6, 0.8],
      [0.75, 0.9],
      [0.85, 1],
    ]) {
      await history.checkpoint?.();
      const part = <Row>(rows: Row[]) => rows.slice(from * rows.length, to * rows.length);
      expect(await history.write(POSITIONS, [positionBlock(part(positions))])).toEqual([]);
      expect(await history.write(ALERTS, [alertBlock(part(alerts))])).toEqual([]);
    }
    await history.refresh();
  });
  afterAll(() => history.close());

  it('finds the positions that brute force finds', async () => {
    const attributes = maybe(
      fc.constantFrom(['available', 'true'], ['load', '7'], ['é', '🚚'], ['toString', 'x']),
    );
    const queries = fc.record({
      ...anyQuery,
      attributes: attributes.map((pair) => pair && attributeFilter(Object.fromEntries([pair]))),
    });
    const property = fc.asyncProperty(queries, async (query) => {
      const passes = (item) => isIn(query, item) && matchesFilter(item.attributes, query.attributes ?? []);
      const found = (await readAll((page) => history.search(POSITIONS, page), query)).filter(passes);
      expectSame(
        found,
        storedPositions.filter((item) => passes(item) && isAbout(query, item) && isAt(query, item.timestamp)),
      );
      expectOrdered(
        found.map(({ timestamp }) => timestamp),
        query,
      );
    });
    await fc.assert(property, { seed: SEED, numRuns });
  });

  it('finds the alerts that brute force finds', async () => {
    const types = maybe(fc.subarray(['enter', 'clear', 'dwell', 'cross'] as const, { minLength: 1 }));
    const queries = fc.record({ ...anyQuery, fenceId: maybe(fc.constantFrom(...FENCE_IDS)), types });
    const property = fc.asyncProperty(queries, async (query) => {
      const found = (await readAll((page) => history.search(ALERTS, page), query)).filter((item) =>
        isIn(query, item),
      );
      const passes = (item) =>
        isAbout(query, item) && isAt(query, item.timestamp) && (query.types?.includes(item.type) ?? true);
      expectSame(
        found,
        storedAlerts.filter((item) => isIn(query, item) && passes(item)),
      );
      expectOrdered(
        found.map(({ timestamp }) => timestamp),
        query,
      );
    });
    await fc.assert(property, { seed: SEED, numRuns });
  });

  it('finds the visits that brute force finds', async () => {
    const types = maybe(fc.constantFrom(['visit'], ['breach']));
    const queries = fc.record({
      ...anyQuery,
      fenceId: maybe(fc.constantFrom(...FENCE_IDS)),
      types,
      open: maybe(fc.boolean()),
    });
    const property = fc.asyncProperty(queries, async (query) => {
      const { fromMs = -Infinity, toMs = Infinity } = query;
      const overlaps = ({ start, end }) =>
        Date.parse(start) < toMs && (end === null || Date.parse(end) > fromMs || Date.parse(start) >= fromMs);
      const isKind = (item) =>
        (query.types?.includes(item.type) ?? true) && query.open !== (item.end !== null);
      const found = (await readAll((page) => history.search(VISITS, page), query)).filter((item) =>
        isIn(query, item),
      );
      expectSame(
        found,
        storedVisits.filter(
          (item) => isIn(query, item) && isAbout(query, item) && overlaps(item) && isKind(item),
        ),
      );
      expectOrdered(
        found.map(({ start }) => start),
        query,
      );
    });
    await fc.assert(property, { seed: SEED, numRuns });
  });

  it('counts in all and by owner', async () => {
    for (const owner of [undefined, ...OWNERS, 'nobody']) {
      const owned = storedPositions.filter((item) => isAbout({ owner }, item));
      expect(await history.count(owner)).toEqual({
        positions: owned.length,
        late: owned.filter(({ late }) => late).length,
        alerts: storedAlerts.filter((item) => isAbout({ owner }, item)).length,
        rejected: 0,
      });
    }
  });

  it('gives the same visits as columns, in parts that follow each other', async () => {
    // A part of 20 is smaller than the crowds that start on the hour.
    const queries = fc.record({ ...anyQuery, partSize: fc.constantFrom(20, 300, undefined) });
    const property = fc.asyncProperty(queries, async (query) => {
      const found = [];
      for await (const part of history.spans(VISITS, { ...query, withFences: true })) {
        const latestMs = Math.max(...found.map(({ startMs }) => startMs));
        expect(Math.min(...part.startMs)).toBeGreaterThanOrEqual(latestMs);
        for (const [row, startMs] of part.startMs.entries()) {
          const [vehicleId, fence] = [valueAt(part.vehicles, row), valueAt(part.fences, row)];
          found.push({
            startMs,
            endMs: part.endMs[row],
            vehicleId,
            ...fence,
            at: part.places?.latitude[row],
          });
        }
      }
      const visits = await readAll((page) => history.search(VISITS, page), query);
      expectSame(
        found,
        visits.map(({ start, end, vehicleId, fenceId, fenceName, fenceOwner, latitude }) => ({
          startMs: Date.parse(start),
          endMs: end ? Date.parse(end) : Infinity,
          ...{ vehicleId, fenceId, fenceName, fenceOwner },
          at: query.area && latitude,
        })),
      );
    });
    await fc.assert(property, {
      seed: SEED,
      numRuns: numRuns / 4,
      examples: [[{ limit: 1000, partSize: 20 }]],
    });
  });

  it('refuses a key that is not its own', async () => {
    for (const record of RECORDS) {
      await expect(history.search(record, { limit: 1, after: ['x'] })).rejects.toMatchObject({
        kind: 'invalid',
        field: 'cursor',
      });
    }
  });
}

function isIn(query, { latitude, longitude }): boolean {
  return !query.area || areaContains(query.area, latitude, longitude);
}

function isAbout(query, item): boolean {
  return ['owner', 'vehicleId', 'fenceId'].every(
    (name) => query[name] === undefined || query[name] === (item[name] ?? ''),
  );
}

function isAt({ fromMs = -Infinity, toMs = Infinity }, timestamp: string): boolean {
  return Date.parse(timestamp) >= fromMs && Date.parse(timestamp) < toMs;
}

function expectOrdered(times: string[], { descending }: Query): void {
  expect(descending ? times.toReversed() : times).toEqual(times.toSorted());
}
