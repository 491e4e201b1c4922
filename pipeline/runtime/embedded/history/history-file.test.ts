import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import {
  alert,
  alertBlock,
  HOUR_MS,
  label,
  position,
  positionBlock,
  rejectionBlock,
  START_MS,
} from '../../../../test/history/samples.ts';
import { showPosition } from '../../../stream/blocks/position-view.ts';
import * as database from '../database.ts';
import { HistoryFile } from './history-file.ts';

let folder: string;
let history: HistoryFile;
const file = () => join(folder, 'history.sqlite');
const itemsOf = ({ matches }) => matches.map(({ item }) => item);

function reopen() {
  history.close();
  history = new HistoryFile(file());
}

/** Vehicles spread over a city, each reporting every 5 seconds. */
function fleet(count: number, vehicles: number, decimals = 15) {
  return Array.from({ length: count }, (_, step) => {
    const vehicle = step % vehicles;
    return position({
      vehicleId: `v${vehicle}`,
      timeMs: START_MS + Math.floor((step * 5000) / vehicles),
      latitude: Number((30 + Math.sin(vehicle) / 5 + step / 7e8).toFixed(decimals)),
      longitude: Number((-97 + Math.sin(vehicle * vehicle) / 5 + step / 7e8).toFixed(decimals)),
      speedKmh: (step % 12_000) / 100,
      heading: (step % 35_999) / 100,
    });
  });
}

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'fenceline-history-'));
  history = new HistoryFile(file());
});

afterEach(() => {
  history.close();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

it('keeps what was checkpointed, and takes a replay from before that without doubles', async () => {
  const rows = fleet(900, 30);
  const alerts = [0, 1, 2].map((visitCause) => alert({ visitCause }));
  const exits = [0, 1].map((visitCause) => alert({ visitCause, type: 'exit', timeMs: START_MS + 9 }));
  history.write('positions', [positionBlock(rows.slice(0, 600))]);
  history.write('alerts', [alertBlock(alerts)]);
  history.checkpoint();
  history.write('alerts', [alertBlock([exits[0]])]);
  history.checkpoint();
  history.write('positions', [positionBlock(rows.slice(600))]);
  history.write('alerts', [alertBlock([exits[1]])]);
  reopen();
  expect(history.count(undefined)).toMatchObject({ positions: 600, alerts: 4 });
  expect((await history.search('visits', { open: true, vehicleId: 'bus-1', limit: 9 })).matches).toHaveLength(
    2,
  );

  history.write('positions', [positionBlock(rows)]);
  history.write('alerts', [alertBlock([...alerts, ...exits])]);
  expect(itemsOf(await history.search('positions', { limit: 1000 }))).toEqual(rows.map(showPosition));
  expect(
    itemsOf(await history.search('visits', { limit: 9 }))
      .map(({ durationSeconds }) => durationSeconds)
      .sort(),
  ).toEqual([0.009, 0.009, null]);
});

it('loses nothing when the disk is full, and saves it all once there is room', async () => {
  const opened = vi.spyOn(database, 'openDatabase');
  reopen();
  const connection = opened.mock.results[0].value;
  const rows = fleet(8000, 100);
  history.write('positions', [positionBlock(rows.slice(0, 50))]);
  history.checkpoint();
  history.write('positions', [positionBlock(rows)]);
  history.write('alerts', [alertBlock([alert({})])]);
  const answers = async () => [
    history.count(undefined),
    itemsOf(await history.search('positions', { vehicleId: 'v7', limit: 1000 })),
    itemsOf(await history.search('positions', { descending: true, limit: 100 })),
    itemsOf(await history.search('visits', { limit: 9 })),
  ];
  const before = await answers();
  expect(before[0]).toMatchObject({ positions: 8000, alerts: 1 });

  connection.exec('PRAGMA max_page_count = 1');
  expect(() => history.checkpoint()).toThrow(/full/);
  expect(await answers()).toEqual(before);
  connection.exec('PRAGMA max_page_count = 1000000');
  history.checkpoint();
  reopen();
  expect(await answers()).toEqual(before);
});

it('leaves no trace of an erased vehicle in its files', async () => {
  const vehicleId = 'secret-van';
  const latitude = 30.123456789012;
  const traces = [Buffer.from('secret'), Buffer.from(new Float64Array([latitude]).buffer)];
  const tracesFound = () => {
    const bytes = Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));
    return traces.filter((trace) => bytes.includes(trace)).length;
  };
  const fields = { vehicleId, latitude, visitLatitude: latitude, fenceLabel: label(`tether:${vehicleId}`) };
  for (let step = 0; step < 4; step++) {
    const own = position({ vehicleId, latitude, timeMs: START_MS + step, attributes: '{"driver":"secret"}' });
    history.write('positions', [positionBlock([...fleet(1500 * (step + 1), 20), own])]);
    history.write('alerts', [
      alertBlock([
        alert({}),
        alert({ ...fields, visitCause: step }),
        alert({ ...fields, type: 'exit', visitCause: step - 1 }),
      ]),
    ]);
    history.write('rejections', [
      rejectionBlock([
        { id: `${step}`, vehicleId, reason: '', origin: '', input: 'secret', receivedAt: '2026-01-01' },
      ]),
    ]);
    history.checkpoint();
  }
  expect(tracesFound()).toBe(2);
  history.erase(['positions', 'rejections'], { vehicleId });
  history.erase(['alerts', 'visits'], { vehicleId });
  expect(tracesFound()).toBe(0);
  reopen();
  expect(history.count(undefined)).toEqual({ positions: 6000, late: 0, alerts: 1, rejected: 0 });
  expect((await history.search('visits', { limit: 9 })).matches).toHaveLength(1);
});

it.each([5, 15])(
  'stores %i decimals exactly in under 40 bytes a position, and reads few blocks',
  async (decimals) => {
    const rows = fleet(160_000, 2000, decimals);
    const block = positionBlock(rows);
    history.write('positions', [block]);
    history.checkpoint();
    reopen();
    history.write('positions', [block]);
    expect(history.count(undefined).positions).toBe(rows.length);
    expect(statSync(file()).size / rows.length).toBeLessThan(40);

    const track = await history.search('positions', { vehicleId: 'v77', limit: 1000 });
    expect(itemsOf(track)).toEqual(rows.filter(({ vehicleId }) => vehicleId === 'v77').map(showPosition));
    expect(track.plan.blocksRead).toBeLessThan(6);
    const nearby = await history.search('positions', {
      area: { ...rows[77], radiusMeters: 1000 },
      limit: 1000,
    });
    expect(nearby.matches.length).toBeGreaterThanOrEqual(80);
    expect(nearby.plan.blocksRead).toBeLessThan(12);
    expect(
      (await history.search('positions', { fromMs: START_MS + HOUR_MS, limit: 9 })).plan.segmentsRead,
    ).toBe(0);
  },
);

it('reads, and later merges, a segment in which erasure emptied whole blocks', async () => {
  const kept = position({ vehicleId: 'kept', latitude: 60 });
  history.write('positions', [positionBlock([...fleet(3000, 1), kept])]);
  history.erase(['positions', 'rejections'], { vehicleId: 'v0' });
  expect(itemsOf(await history.search('positions', { limit: 9 }))).toEqual([showPosition(kept)]);
  history.write('positions', [positionBlock([kept, position({})])]);
  history.checkpoint();
  expect(itemsOf(await history.search('positions', { limit: 9 }))).toEqual(
    [position({}), kept].map(showPosition),
  );
});

it('merges the small segments of a quiet server', async () => {
  const rows = fleet(100, 3);
  for (const row of rows) {
    history.write('positions', [positionBlock([row])]);
    history.checkpoint();
  }
  const found = await history.search('positions', { limit: 1000 });
  expect(itemsOf(found)).toEqual(rows.map(showPosition));
  expect(found.plan.segments).toBeLessThan(8);
});

it('gives the space back after retention', () => {
  history.write('positions', [positionBlock(fleet(40_000, 100))]);
  history.checkpoint();
  reopen();
  const fullBytes = statSync(file()).size;
  while (history.dropSomeBefore(START_MS + HOUR_MS));
  reopen();
  expect(statSync(file()).size).toBeLessThan(fullBytes / 3);
});

/** Makes every block end a search's slice, and runs `meanwhile` at the first pause. */
async function interrupted(search, meanwhile) {
  let nowMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 1000));
  const result = search();
  meanwhile();
  return result.finally(() => clock.mockRestore());
}

it.each([false, true])(
  'finds each row once though segments merge while it pauses (descending: %s)',
  async (descending) => {
    const rows = fleet(9000, 100);
    history.write('positions', [positionBlock(rows.slice(0, 4000))]);
    history.checkpoint();
    history.write('positions', [positionBlock(rows.slice(4000, 8000))]);
    const search = () => history.search('positions', { limit: 10_000, descending });
    const before = await search();
    const during = await interrupted(search, () => {
      history.write('positions', [
        positionBlock(rows.slice(1000, 3000).map((row) => position({ ...row, revision: 9 }))),
      ]);
      history.checkpoint();
      history.write('positions', [positionBlock(rows.slice(8000))]);
    });
    expect(before.matches).toHaveLength(8000);
    expect(during.matches).toEqual(before.matches);
  },
);

it('answers a short search during a long one, and leaves out a vehicle that is erased meanwhile', async () => {
  history.write('positions', [positionBlock(fleet(20_000, 100))]);
  history.checkpoint();
  const finished = [];
  const long = await interrupted(
    () => history.search('positions', { limit: 20_000 }).finally(() => finished.push('long')),
    () => {
      history.erase(['positions'], { vehicleId: 'v7' });
      history
        .search('positions', { area: { ...fleet(1, 1)[0], radiusMeters: 1 }, limit: 1 })
        .then(() => finished.push('short'));
    },
  );
  expect(finished).toEqual(['short', 'long']);
  expect(new Set(itemsOf(long).map(({ vehicleId }) => vehicleId)).size).toBe(99);
  expect(long.matches).toHaveLength(19_800);
});
