import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { areaContains } from '../../pipeline/geo/box.ts';
import { attributeFilter } from '../../pipeline/search/attribute-match.ts';
import { packRows } from '../../pipeline/stream/blocks/column-writer.ts';
import { viewOf } from '../../pipeline/stream/blocks/view.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import { HOUR_MS, START_MS } from '../history/samples.ts';
import { firstStop, LATER_STOPS, STOPS, stop } from '../history/stop-record.ts';
import { expectSame, type Opened, readAll } from './history-port-fixture.ts';

/** Makes an empty history, and gives the function that opens it for some records. */
export type NewHistory = () => (records: RecordType[]) => Opened;

const DAY_MS = 24 * HOUR_MS;
const show = viewOf(LATER_STOPS);
const acme = { owner: 'acme', tags: ['cold'] };

/** A record needs only its declaration to be stored. */
export function historyPortRecords(newHistory: NewHistory): void {
  function open(record: RecordType = LATER_STOPS, openFor = newHistory()) {
    const history = openFor([record]);
    let closing: Promise<void> | undefined;
    const close = () => {
      closing ??= history.close();
      return closing;
    };
    onTestFinished(close);
    return {
      history,
      close,
      write: async (...rows) => expect(await history.write(record, [packRows(record, rows)])).toEqual([]),
      async list(query = {}) {
        await history.refresh();
        return readAll((page) => history.search(record, page), { limit: 4, ...query });
      },
    };
  }

  it('writes a record of its own, and finds it by time, area, owner, vehicle and whether it is open', async () => {
    const { history, write, list } = open();
    const rows = [
      stop({ endMs: START_MS + HOUR_MS, idleSeconds: 12.5, note: 'a\u001fb', attributes: '{"route":7}' }),
      stop({ timeMs: START_MS + 2 * HOUR_MS, endMs: START_MS + 3 * HOUR_MS, latitude: 31, note: '\u001e"' }),
      stop({ timeMs: START_MS + 4 * HOUR_MS, vehicleId: 'van', profile: acme, note: '🚚' }),
    ];
    await write(...rows);
    await history.checkpoint?.();
    const [first, second, third] = rows.map(show);
    expect(first).toEqual({
      id: expect.any(String),
      vehicleId: 'bus',
      latitude: 30,
      longitude: -97,
      start: '2026-01-31T12:00:00.000Z',
      end: '2026-01-31T13:00:00.000Z',
      durationSeconds: 3600,
      note: 'a\u001fb',
      idleSeconds: 12.5,
      attributes: { route: 7 },
    });
    expect(await list()).toEqual([first, second, third]);
    expect(await list({ fromMs: START_MS + 1, toMs: START_MS + 2 })).toEqual([first]);
    expect(await list({ fromMs: START_MS + DAY_MS })).toEqual([third]);
    expect(await list({ area: { latitude: 31, longitude: -97, radiusMeters: 100 } })).toEqual([second]);
    expect(await list({ owner: 'acme' })).toEqual([third]);
    expect(await list({ vehicleId: 'bus', descending: true })).toEqual([second, first]);
    expect(await list({ open: false })).toEqual([first, second]);
    expect(await list({ attributes: attributeFilter({ route: '7' }) })).toEqual([first]);
  });

  it('keeps the highest revision of each record through any replacements, removals and replays', async () => {
    const { history, write, list } = open();
    const change = fc.record({
      vehicleId: fc.constantFrom('bus', 'van', 'car'),
      timeMs: fc.constantFrom(0, 1, 2, DAY_MS).map((afterMs) => START_MS + afterMs),
      endMs: fc.constantFrom(Infinity, START_MS + DAY_MS, START_MS + 2 * DAY_MS),
      latitude: fc.constantFrom(30, 31, -45),
      removed: fc.constantFrom(false, false, false, true),
    });
    const batch = fc.tuple(fc.array(change, { minLength: 1, maxLength: 9 }), fc.boolean(), fc.nat(5));
    const area = { latitude: 31, longitude: -97, radiusMeters: 100 };
    const log = [];
    for (const [changes, saves, replayed] of fc.sample(batch, { seed: 4, numRuns: 40 })) {
      const start = Math.max(0, log.length - replayed);
      for (const fields of changes)
        log.push(stop({ ...fields, revision: log.length + 1, note: `${log.length}` }));
      await write(...log.slice(start));
      if (saves) await history.checkpoint?.();
      const latest = new Map(log.map((row) => [LATER_STOPS.id(row), row]));
      const expected = [...latest.values()].filter(({ removed }) => !removed);
      expectSame(await list(), expected.map(show));
      const inside = expected.filter(({ latitude, longitude }) => areaContains(area, latitude, longitude));
      expectSame(await list({ area }), inside.map(show));
    }
  });

  it('keeps a record that a lower or equal revision would replace or remove', async () => {
    const { write, list } = open();
    await write(stop({ removed: true }));
    await write(stop({ revision: 3, note: 'kept' }));
    for (const revision of [2, 3])
      for (const removed of [false, true]) await write(stop({ revision, removed }));
    expect(await list()).toEqual([show(stop({ note: 'kept' }))]);
  });

  it('erases it by vehicle and owner, and expires it once it is over', async () => {
    const { history, write, list } = open();
    const laterMs = START_MS + 100 * DAY_MS;
    const gone = [stop({ profile: acme, endMs: START_MS }), stop({ profile: acme, timeMs: START_MS + 1 })];
    const old = stop({ timeMs: START_MS + 2, endMs: START_MS + 3 });
    const lasting = [
      stop({ timeMs: START_MS + 3 }),
      stop({ timeMs: START_MS + 40 * DAY_MS, endMs: laterMs + 1 }),
    ];
    await write(...gone, old, ...lasting);
    await history.erase([LATER_STOPS], { vehicleId: 'bus', owner: 'acme' });
    expect(await list()).toEqual([old, ...lasting].map(show));
    await history.dropBefore(laterMs);
    expect(await list()).toEqual(lasting.map(show));
  });

  it('reads what was stored, and a block that was packed, before the record gained columns', async () => {
    const openFor = newHistory();
    const closed = { endMs: START_MS + HOUR_MS, note: 'closed' };
    const fields = [
      closed,
      { ...closed, vehicleId: 'gone' },
      { ...closed, timeMs: START_MS + 1 },
      { timeMs: START_MS + 2 },
    ];
    const before = open(STOPS, openFor);
    await before.write(...fields.map(firstStop));
    await before.history.checkpoint?.();
    await before.close();

    const { history, write, list } = open(LATER_STOPS, openFor);
    const inLog = { ...closed, timeMs: START_MS + 3 };
    await history.write(LATER_STOPS, [packRows(STOPS, [firstStop(closed), firstStop(inLog)])]);
    expectSame(await list(), [...fields, inLog].map(stop).map(show));

    const revised = stop({ ...fields[2], revision: 2, idleSeconds: 9, attributes: '{"route":7}' });
    await write(revised);
    await history.erase([LATER_STOPS], { vehicleId: 'gone' });
    expect(await list()).toEqual([stop(closed), revised, stop(fields[3]), stop(inLog)].map(show));
    expect(await list({ attributes: attributeFilter({ route: '7' }) })).toEqual([show(revised)]);
  });
}
