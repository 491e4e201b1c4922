import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { closesVisit, opensVisit, showAlert, showVisit } from '../../pipeline/blocks/alert-view.ts';
import { hasAttributes } from '../../pipeline/blocks/attribute-match.ts';
import { derivedId } from '../../pipeline/blocks/ids.ts';
import { positionId, showPosition } from '../../pipeline/blocks/position-view.ts';
import { areaContains } from '../../pipeline/geo/box.ts';
import type { History, Query, Shortlist, SortKey } from '../../pipeline/ports/history.ts';
import {
  alert,
  alertBlock,
  anyEpisode,
  anyPosition,
  area,
  distinct,
  FENCE_IDS,
  HOUR_MS,
  label,
  OWNERS,
  position,
  positionBlock,
  START_MS,
  time,
  VEHICLES,
} from '../history/samples.ts';

/** An empty history. The contract calls `checkpoint`, where there is one, between some of its writes. */
export type OpenHistory = () => Promise<History & { checkpoint?(): Promise<void>; close(): Promise<void> }>;
type Opened = Awaited<ReturnType<OpenHistory>>;

const SEED = 5;
const DAY_MS = 24 * HOUR_MS;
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

/** What every implementation of the history must do. */
export function historyPortContract(open: OpenHistory, runs = 40): void {
  describe('searches', () => searches(open, runs));
  describe('changes', () => changes(open));
}

function searches(open: OpenHistory, numRuns: number): void {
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
      expect(await history.writePositions([positionBlock(part(positions))])).toEqual([]);
      expect(await history.writeAlerts([alertBlock(part(alerts))])).toEqual([]);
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
      attributes: attributes.map((pair) => pair && new Map([pair as [string, string]])),
    });
    const property = fc.asyncProperty(queries, async (query) => {
      const passes = (item) =>
        isIn(query, item) && hasAttributes(item.attributes, query.attributes ?? new Map());
      const found = (await readAll((page) => history.positions(page), query)).filter(passes);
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
      const found = (await readAll((page) => history.alerts(page), query)).filter((item) =>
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
    const type = maybe(fc.constantFrom('visit' as const, 'breach' as const));
    const queries = fc.record({
      ...anyQuery,
      fenceId: maybe(fc.constantFrom(...FENCE_IDS)),
      type,
      open: maybe(fc.boolean()),
    });
    const property = fc.asyncProperty(queries, async (query) => {
      const { fromMs = -Infinity, toMs = Infinity } = query;
      const overlaps = ({ start, end }) =>
        Date.parse(start) < toMs && (end === null || Date.parse(end) > fromMs || Date.parse(start) >= fromMs);
      const isKind = (item) => (query.type ?? item.type) === item.type && query.open !== (item.end !== null);
      const found = (await readAll((page) => history.visits(page), query)).filter((item) =>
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

  it('refuses a key that is not its own', async () => {
    for (const list of ['positions', 'alerts', 'visits', 'rejections'] as const) {
      await expect(history[list]({ limit: 1, after: ['x'] })).rejects.toMatchObject({
        kind: 'invalid',
        field: 'cursor',
      });
    }
  });
}

function changes(open: OpenHistory): void {
  let history: Opened;
  beforeEach(async () => {
    history = await open();
  });
  afterEach(() => history.close());
  const list = async (name: 'positions' | 'alerts' | 'visits' | 'rejections', query = {}) => {
    await history.refresh();
    return readAll<Record<string, unknown>>((page) => history[name](page), { limit: 3, ...query });
  };

  it('orders one time by vehicle and then by arrival, and keeps the first copy of a repeat', async () => {
    const rows = [
      position({ vehicleId: 'a', latitude: 3 }),
      position({ vehicleId: 'a', latitude: 1, tie: 1 }),
      position({ vehicleId: 'a', latitude: 2, tie: 2 }),
      position({ vehicleId: 'b', latitude: 0.1 + 0.2 }),
    ];
    await history.writePositions([positionBlock(rows.toReversed())]);
    await history.checkpoint?.();
    await history.writePositions([
      positionBlock(rows.map((row) => position({ ...row, speedKmh: 9, late: true }))),
    ]);
    expect(await list('positions')).toEqual(rows.map(showPosition));
    expect(await list('positions', { descending: true })).toEqual(rows.map(showPosition).reverse());
  });

  it('pages through what was there, once each, while writes go on', async () => {
    const at = (step: number, vehicleId: string) =>
      position({ vehicleId, timeMs: START_MS + Math.floor(step / 4), latitude: step / 8 });
    const rows = Array.from({ length: 60 }, (_, step) => at(step, 'first'));
    await history.writePositions([positionBlock(rows)]);
    await history.refresh();
    let pages = 0;
    const found = await readAll(
      async (page) => {
        await history.writePositions([positionBlock([at(++pages * 5, 'early'), at(pages, 'later')])]);
        await history.refresh();
        if (pages % 2 === 0) await history.checkpoint?.();
        return history.positions(page);
      },
      { limit: 7 },
    );
    expectSame(
      found.filter(({ vehicleId }) => vehicleId === 'first'),
      rows.map(showPosition),
    );
    expect(distinct(found, (item) => JSON.stringify(item))).toHaveLength(found.length);
  });

  it('closes a visit under the same key, though its fence was renamed, and never opens it again', async () => {
    const exit = alert({
      type: 'exit',
      timeMs: START_MS + 5000,
      sequence: 1,
      fenceLabel: label('depot', '', 'Yard'),
    });
    await history.writeAlerts([alertBlock([alert({})])]);
    expect(await list('visits')).toEqual([showVisit(alert({}))]);
    const [{ key }] = (await history.visits({ limit: 1 })).matches;
    await history.checkpoint?.();
    await history.writeAlerts([alertBlock([exit, alert({ fenceLabel: exit.fenceLabel })])]);
    expect(await list('alerts')).toEqual([alert({}), exit].map(showAlert));
    expect((await history.visits({ limit: 9 })).matches).toEqual([{ item: showVisit(exit), key }]);
  });

  it('keeps a visit closed when its exit came first', async () => {
    const exit = alert({ type: 'exit', timeMs: START_MS + 5000 });
    await history.writeAlerts([alertBlock([exit])]);
    await history.checkpoint?.();
    await history.writeAlerts([alertBlock([alert({})])]);
    expect(await list('visits')).toEqual([showVisit(exit)]);
  });

  it('tells apart alerts that differ only in their cause, or in the owner of their fence', async () => {
    const rows = [alert({}), alert({ visitCause: 1 }), alert({ fenceLabel: label('depot', 'acme') })];
    await history.writeAlerts([alertBlock(rows), alertBlock(rows)]);
    expectSame(await list('alerts'), rows.map(showAlert));
    expectSame(await list('visits'), rows.map(showVisit));
  });

  it('lists rejections once each, by time, owner and vehicle', async () => {
    const rejections = [0, 1, 2, 3, 4, 5, 6].map((step) =>
      rejection(step, step % 2 ? { owner: 'acme', vehicleId: '🚚' } : {}),
    );
    await history.writeRejections(rejections.toReversed());
    await history.writeRejections(rejections);
    expect(await list('rejections')).toEqual(rejections);
    expect(await list('rejections', { owner: 'acme', descending: true })).toEqual(
      [5, 3, 1].map((step) => rejections[step]),
    );
    expect(await list('rejections', { vehicleId: '🚚', fromMs: START_MS + 3, toMs: START_MS + 5 })).toEqual([
      rejections[3],
    ]);
    expect(await list('rejections', { owner: '' })).toHaveLength(4);
    expect([(await history.count('acme')).rejected, (await history.count(undefined)).rejected]).toEqual([
      3, 7,
    ]);
  });

  it('erases a vehicle for one owner, then for all, and takes its data again', async () => {
    const subjects = [
      ['gone', 'acme'],
      ['gone', 'zeta'],
      ['kept', 'acme'],
    ];
    const write = async () => {
      for (const [step, [vehicleId, owner]] of subjects.entries()) {
        const fields = { vehicleId, profile: { owner, tags: [] }, timeMs: START_MS + step };
        const opened = { ...fields, visitStartMs: fields.timeMs };
        await history.writePositions([positionBlock([position({ ...fields, late: true })])]);
        await history.writeAlerts([
          alertBlock([alert(opened), alert({ ...opened, type: 'exit', visitCause: 1 })]),
        ]);
        await history.writeRejections([rejection(step, { vehicleId, owner })]);
        if (step === 0) await history.checkpoint?.();
      }
    };
    const expectLeft = async (left: string[][]) => {
      for (const name of ['positions', 'alerts', 'visits', 'rejections'] as const) {
        const expected = name === 'alerts' || name === 'visits' ? left.flatMap((pair) => [pair, pair]) : left;
        expect((await list(name)).map(({ vehicleId, owner }) => [vehicleId, owner])).toEqual(expected);
      }
      const { length } = left;
      expect(await history.count(undefined)).toEqual({
        positions: length,
        late: length,
        alerts: 2 * length,
        rejected: length,
      });
    };
    await write();
    for (const [step, owner] of ['acme', undefined].entries()) {
      await history.erase('positions', { vehicleId: 'gone', owner });
      await history.erase('alerts', { vehicleId: 'gone', owner });
      await expectLeft(subjects.slice(step + 1));
    }
    await write();
    await expectLeft(subjects);
  });

  it('drops what is old, and keeps what is new or still open', async () => {
    const laterMs = START_MS + 100 * DAY_MS;
    const stillOpen = alert({ visitCause: 1 });
    await history.writePositions([positionBlock([position({}), position({ timeMs: laterMs })])]);
    await history.writeAlerts([alertBlock([alert({}), alert({ type: 'exit' }), stillOpen])]);
    await history.writeRejections([rejection(0, {}), rejection(laterMs - START_MS, {})]);
    await history.refresh();
    await history.dropBefore(laterMs);
    expect(await list('positions')).toEqual([showPosition(position({ timeMs: laterMs }))]);
    expect(await list('visits')).toEqual([showVisit(stillOpen)]);
    expect(await history.count(undefined)).toEqual({ positions: 1, late: 0, alerts: 0, rejected: 1 });
  });
}

async function readAll<Item>(
  read: (query: Query) => Promise<Shortlist<Item>>,
  query: Query,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let after: SortKey | undefined; ; ) {
    const { matches } = await read({ ...query, after });
    expect(matches.length).toBeLessThanOrEqual(query.limit);
    items.push(...matches.map(({ item }) => item));
    if (matches.length < query.limit) return items;
    after = JSON.parse(JSON.stringify(matches.at(-1)?.key));
  }
}

function rejection(offsetMs: number, fields: { owner?: string; vehicleId?: string }) {
  const receivedAt = new Date(START_MS + offsetMs).toISOString();
  return {
    id: derivedId(START_MS + offsetMs, 'http'),
    reason: 'No latitude',
    origin: 'http',
    input: '{}',
    receivedAt,
    ...fields,
  };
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

/** In any order, of items or of their fields. */
function expectSame(found: object[], expected: object[]): void {
  const texts = (items: object[]) =>
    items.map((item) => JSON.stringify(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))).sort();
  expect(texts(found)).toEqual(texts(expected));
}

function expectOrdered(times: string[], { descending }: Query): void {
  expect(descending ? times.toReversed() : times).toEqual(times.toSorted());
}
