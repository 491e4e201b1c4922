import { afterEach, beforeEach, expect, it } from 'vitest';
import { showAlert, showVisit } from '../../pipeline/stream/blocks/alert-view.ts';
import { showPosition } from '../../pipeline/stream/blocks/position-view.ts';
import { ALERTS } from '../../schemas/records/alert.ts';
import { derivedId } from '../../schemas/records/ids.ts';
import { POSITIONS } from '../../schemas/records/position.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import { REJECTIONS } from '../../schemas/records/rejection.ts';
import { VISITS } from '../../schemas/records/visit.ts';
import {
  alert,
  alertBlock,
  distinct,
  HOUR_MS,
  label,
  position,
  positionBlock,
  rejectionBlock,
  START_MS,
} from '../history/samples.ts';
import { expectSame, type Opened, type OpenHistory, readAll } from './history-port-fixture.ts';

const DAY_MS = 24 * HOUR_MS;

/** What repeats, closings, erasures and retention leave in the history. */
export function historyPortChanges(open: OpenHistory): void {
  let history: Opened;
  beforeEach(async () => {
    history = await open();
  });
  afterEach(() => history.close());
  const list = async (record: RecordType, query = {}) => {
    await history.refresh();
    return readAll<Record<string, unknown>>((page) => history.search(record, page), { limit: 3, ...query });
  };

  it('orders one time by vehicle and then by arrival, and keeps the first copy of a repeat', async () => {
    const rows = [
      position({ vehicleId: 'a', latitude: 3 }),
      position({ vehicleId: 'a', latitude: 1, tie: 1 }),
      position({ vehicleId: 'a', latitude: 2, tie: 2 }),
      position({ vehicleId: 'b', latitude: 0.1 + 0.2 }),
    ];
    await history.write(POSITIONS, [positionBlock(rows.toReversed())]);
    await history.checkpoint?.();
    await history.write(POSITIONS, [
      positionBlock(rows.map((row) => position({ ...row, speedKmh: 9, late: true }))),
    ]);
    expect(await list(POSITIONS)).toEqual(rows.map(showPosition));
    expect(await list(POSITIONS, { descending: true })).toEqual(rows.map(showPosition).reverse());
  });

  it('pages through what was there, once each, while writes go on', async () => {
    const at = (step: number, vehicleId: string) =>
      position({ vehicleId, timeMs: START_MS + Math.floor(step / 4), latitude: step / 8 });
    const rows = Array.from({ length: 60 }, (_, step) => at(step, 'first'));
    await history.write(POSITIONS, [positionBlock(rows)]);
    await history.refresh();
    let pages = 0;
    const found = await readAll(
      async (page) => {
        await history.write(POSITIONS, [positionBlock([at(++pages * 5, 'early'), at(pages, 'later')])]);
        await history.refresh();
        if (pages % 2 === 0) await history.checkpoint?.();
        return history.search(POSITIONS, page);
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
    await history.write(ALERTS, [alertBlock([alert({})])]);
    expect(await list(VISITS)).toEqual([showVisit(alert({}))]);
    const [{ key }] = (await history.search(VISITS, { limit: 1 })).matches;
    await history.checkpoint?.();
    await history.write(ALERTS, [alertBlock([exit, alert({ fenceLabel: exit.fenceLabel })])]);
    expect(await list(ALERTS)).toEqual([alert({}), exit].map(showAlert));
    expect((await history.search(VISITS, { limit: 9 })).matches).toEqual([{ item: showVisit(exit), key }]);
  });

  it('keeps a visit closed when its exit came first', async () => {
    const exit = alert({ type: 'exit', timeMs: START_MS + 5000 });
    await history.write(ALERTS, [alertBlock([exit])]);
    await history.checkpoint?.();
    await history.write(ALERTS, [alertBlock([alert({})])]);
    expect(await list(VISITS)).toEqual([showVisit(exit)]);
  });

  it('tells apart alerts that differ only in their cause, or in the owner of their fence', async () => {
    const rows = [alert({}), alert({ visitCause: 1 }), alert({ fenceLabel: label('depot', 'acme') })];
    await history.write(ALERTS, [alertBlock(rows), alertBlock(rows)]);
    expectSame(await list(ALERTS), rows.map(showAlert));
    expectSame(await list(VISITS), rows.map(showVisit));
  });

  it('lists rejections once each, by time, owner and vehicle', async () => {
    const rejections = [0, 1, 2, 3, 4, 5, 6].map((step) =>
      rejection(step, step % 2 ? { owner: 'acme', vehicleId: '🚚' } : {}),
    );
    await history.write(REJECTIONS, [rejectionBlock(rejections.toReversed())]);
    await history.write(REJECTIONS, [rejectionBlock(rejections)]);
    expect(await list(REJECTIONS)).toEqual(rejections);
    expect(await list(REJECTIONS, { owner: 'acme', descending: true })).toEqual(
      [5, 3, 1].map((step) => rejections[step]),
    );
    expect(await list(REJECTIONS, { vehicleId: '🚚', fromMs: START_MS + 3, toMs: START_MS + 5 })).toEqual([
      rejections[3],
    ]);
    expect(await list(REJECTIONS, { owner: '' })).toHaveLength(4);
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
        await history.write(POSITIONS, [positionBlock([position({ ...fields, late: true })])]);
        await history.write(ALERTS, [
          alertBlock([alert(opened), alert({ ...opened, type: 'exit', visitCause: 1 })]),
        ]);
        await history.write(REJECTIONS, [rejectionBlock([rejection(step, { vehicleId, owner })])]);
        if (step === 0) await history.checkpoint?.();
      }
    };
    const expectLeft = async (left: string[][]) => {
      for (const record of [POSITIONS, ALERTS, VISITS, REJECTIONS]) {
        const expected = record === ALERTS || record === VISITS ? left.flatMap((pair) => [pair, pair]) : left;
        expect((await list(record)).map(({ vehicleId, owner }) => [vehicleId, owner])).toEqual(expected);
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
      await history.erase([POSITIONS, REJECTIONS], { vehicleId: 'gone', owner });
      await history.erase([ALERTS, VISITS], { vehicleId: 'gone', owner });
      await expectLeft(subjects.slice(step + 1));
    }
    await write();
    await expectLeft(subjects);
  });

  it('drops what is old, and keeps what is new or still open', async () => {
    const laterMs = START_MS + 100 * DAY_MS;
    const stillOpen = alert({ visitCause: 1 });
    await history.write(POSITIONS, [positionBlock([position({}), position({ timeMs: laterMs })])]);
    await history.write(ALERTS, [alertBlock([alert({}), alert({ type: 'exit' }), stillOpen])]);
    await history.write(REJECTIONS, [rejectionBlock([rejection(0, {}), rejection(laterMs - START_MS, {})])]);
    await history.refresh();
    await history.dropBefore(laterMs);
    expect(await list(POSITIONS)).toEqual([showPosition(position({ timeMs: laterMs }))]);
    expect(await list(VISITS)).toEqual([showVisit(stillOpen)]);
    expect(await history.count(undefined)).toEqual({ positions: 1, late: 0, alerts: 0, rejected: 1 });
  });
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
