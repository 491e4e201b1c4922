import { randomUUID } from 'node:crypto';
import { ALERTS } from '../../../schemas/records/alert.ts';
import { VISITS } from '../../../schemas/records/visit.ts';
import { every } from '../../concurrency/every.ts';
import { transact } from '../../notify/rows.ts';
import type { Batch, Stop } from '../../ports/log.ts';
import type { RowChange } from '../../ports/store.ts';
import { awaitBarrier, BARRIERS, type Barrier } from '../../stream/barriers.ts';
import { packBlocks } from '../../stream/blocks/column-writer.ts';
import { pack } from '../../stream/blocks/packing.ts';
import { HAS_LATE_KEY } from '../../stream/blocks/partitioning.ts';
import type { Context } from '../../stream/context.ts';
import type { PackedMessage } from '../../stream/messages.ts';
import { packTick } from '../../stream/signals.ts';
import { packLegs } from '../../trips/legs.ts';
import { type Correction, correctionKey, RECEIPTS_TABLE, type Reading, type Receipts } from './correction.ts';
import { moveUndecidedBacklogs } from './format-1.ts';
import { LOOK_BACKS_TABLE, searchVehicles } from './look-back.ts';
import { legsStep, repairStep, type StepOutcome } from './repair-step.ts';
import {
  BACKLOGS_TABLE,
  dueTasks,
  joinRanges,
  LOOK_BACK_TASKS_TABLE,
  type Range,
  readTask,
  type SavedTask,
  type Task,
  taskKey,
} from './tasks.ts';

/** A backlog often comes in parts. Waiting for the rest spares alerts that would only be superseded. */
const QUIET_MS = 3000;
/** A tracker that keeps sending late positions is repaired at least this often. */
const MAX_HOLD_MS = 60_000;
const BACKLOGS_PER_ROUND = 256;
const LOOK_BACK_TASKS_PER_ROUND = 64;
const VEHICLES_AT_ONCE = 4;
/** The status counts no further. */
const MAX_COUNTED = 10_000;
const MAX_WAIT_MS = 20_000;
const WAKE_INTERVAL_MS = 250;

/** Notes the batch's late positions. If the batch holds a wake-up call, it also does one round of what is due. */
export async function repairBatch(
  { partition, records }: Batch<PackedMessage>,
  context: Context,
): Promise<void> {
  await holdBacklogs(context, partition, records);
  if (records.some(({ kind }) => kind === 'tick') && (await repairRound(context, partition)))
    await wake(context, [partition]);
}

/** Work can move from one table to the next, so they are counted in this order. */
export async function countRepairs({ runtime }: Context): Promise<number> {
  let count = 0;
  for (const table of [LOOK_BACKS_TABLE, LOOK_BACK_TASKS_TABLE, BACKLOGS_TABLE])
    count += (await runtime.store.scan(table, { prefix: '', limit: MAX_COUNTED })).length;
  return count;
}

/** Wakes a partition through the log, so that only the worker that holds it ever repairs its vehicles. */
export function startWaking(context: Context): Stop {
  const { store, log } = context.runtime;
  const hasRows = async (table: string): Promise<boolean> =>
    (await store.scan(table, { prefix: '', limit: 1 })).length > 0;
  async function wakeThoseDue(): Promise<void> {
    await moveUndecidedBacklogs(store, BACKLOGS_TABLE);
    const partitions = new Set((await hasRows(LOOK_BACKS_TABLE)) ? [0] : []);
    for (const table of [BACKLOGS_TABLE, LOOK_BACK_TASKS_TABLE]) {
      if (!(await hasRows(table))) continue;
      for (let partition = 0; partition < log.partitionCount('tracks'); partition++)
        if ((await dueTasks(store, table, partition, 1)).length > 0) partitions.add(partition);
    }
    if (partitions.size > 0) await wake(context, [...partitions]);
  }
  return every(WAKE_INTERVAL_MS, wakeThoseDue, context.logger);
}

function wake({ runtime: { log } }: Context, partitions: number[]): Promise<void> {
  const value = packTick({ timeMs: 0, upSinceMs: 0 });
  return log.append(partitions.map((partition) => ({ topic: 'tracks', partition, value, weight: 0 })));
}

async function holdBacklogs(
  { runtime: { store } }: Context,
  partition: number,
  records: readonly PackedMessage[],
): Promise<void> {
  const late = new Map<string, { ranges: Range[]; receivedAtMs: number }>();
  const erased: RowChange[] = [];
  for (const message of records) {
    if (message.kind === 'erasure' && !message.content.keepsVehicle) {
      late.delete(message.content.vehicleId);
      erased.push({ table: BACKLOGS_TABLE, key: taskKey(partition, message.content.vehicleId), value: null });
    }
    if (message.key !== HAS_LATE_KEY || message.kind !== 'positions') continue;
    const { vehicleIds, columns } = message.unpack();
    for (const [row, vehicleId] of vehicleIds.entries()) {
      // A late position that is taken back may have been repaired already. Any other revision is no news.
      const isRemoved = columns.removed[row] === 1;
      if (columns.late[row] === 0 || (columns.revision[row] > 1 && !isRemoved)) continue;
      const backlog = late.get(vehicleId) ?? { ranges: [], receivedAtMs: Infinity };
      backlog.ranges.push([columns.timeMs[row], columns.timeMs[row], isRemoved]);
      backlog.receivedAtMs = Math.min(backlog.receivedAtMs, columns.receivedAtMs[row]);
      late.set(vehicleId, backlog);
    }
  }
  if (erased.length > 0) await store.write(erased);
  if (late.size === 0) return;
  const keys = [...late.keys()].map((vehicleId) => taskKey(partition, vehicleId));
  await transact(store, async () => {
    const values = await store.get(BACKLOGS_TABLE, keys);
    const changes = [...late].map(([vehicleId, added], place): RowChange => {
      const [key, expected = null] = [keys[place], values[place]];
      const held = expected === null ? undefined : readTask(key, expected);
      const ranges = joinRanges([...(held?.ranges ?? []), ...added.ranges]);
      const receivedAtMs = Math.min(added.receivedAtMs, held?.receivedAtMs ?? Infinity);
      const dueAtMs = Math.min(Date.now() + QUIET_MS, receivedAtMs + MAX_HOLD_MS);
      return {
        table: BACKLOGS_TABLE,
        key,
        value: JSON.stringify({ vehicleId, ranges, legs: held?.legs, receivedAtMs, dueAtMs } satisfies Task),
        expected,
      };
    });
    return { changes, result: undefined };
  });
}

/** Takes one step for each of some vehicles. Tells whether any work was done, since there may then be more. */
async function repairRound(context: Context, partition: number): Promise<boolean> {
  const { store, log, history } = context.runtime;
  const backlogs = await dueTasks(store, BACKLOGS_TABLE, partition, BACKLOGS_PER_ROUND);
  const lookBacks = await dueTasks(store, LOOK_BACK_TASKS_TABLE, partition, LOOK_BACK_TASKS_PER_ROUND);
  const [search] =
    partition === 0 && lookBacks.length === 0
      ? await store.scan(LOOK_BACKS_TABLE, { prefix: '', limit: 1 })
      : [];
  const tasks = [...backlogs, ...lookBacks].filter(
    ({ task }, place, all) => all.findIndex((other) => other.task.vehicleId === task.vehicleId) === place,
  );
  if (tasks.length === 0 && !search) return false;

  const reading: Reading = { token: randomUUID(), vehicleIds: tasks.map(({ task }) => task.vehicleId) };
  await log.append([{ topic: 'positions', partition, value: pack('reading', reading), weight: 0 }]);
  await pass(context, BARRIERS.historyWritten);
  await Promise.all([history.refresh(), context.syncCatalogue()]);
  if (search) await searchVehicles(context, search);
  const outcomes = await stepAll(context, partition, tasks, reading.token);

  await pass(context, BARRIERS.positionsInLogJudged);
  const { done } = await readReceipts(context, partition, reading.token);
  const changes = tasks.flatMap(({ table, key, value, task }, number): RowChange[] => {
    const { needsReceipt, ranges, legs } = outcomes[number];
    if (needsReceipt && !done.includes(number)) return [];
    return [
      {
        table,
        key,
        value: ranges.length > 0 || legs ? JSON.stringify({ ...task, ranges, legs }) : null,
        expected: value,
      },
    ];
  });
  if (changes.length > 0) await store.write(changes);
  return changes.length > 0 || search !== undefined;
}

type Outcome = Pick<StepOutcome, 'ranges' | 'legs'> & { needsReceipt: boolean };

async function stepAll(
  context: Context,
  partition: number,
  tasks: SavedTask[],
  token: string,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const { waiting, presentsMs } = await readReceipts(context, partition, token);
  const queue = tasks.entries();
  async function work(): Promise<void> {
    for (const [number, { task }] of queue) {
      const { changes, ranges, legs } =
        task.ranges.length > 0
          ? await repairStep(context, task, waiting.includes(number))
          : await legsStep(context, task, presentsMs[number]);
      outcomes[number] = { ranges, legs, needsReceipt: changes !== undefined };
      if (!changes) continue;
      const { alerts, visits, legs: rows = [], ...rest } = changes;
      const correction: Correction = { ...rest, token, number };
      const key = correctionKey(correction);
      const values = [
        ...packBlocks(ALERTS, alerts),
        ...packBlocks(VISITS, visits),
        ...packLegs(rows),
        pack('correction', correction),
      ];
      await context.runtime.log.append(
        values.map((value) => ({ topic: 'positions', partition, key, value, weight: 0 })),
      );
    }
  }
  // All must have ended before a retry starts.
  const ends = await Promise.allSettled(Array.from({ length: VEHICLES_AT_ONCE }, work));
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
  return outcomes;
}

async function readReceipts({ runtime }: Context, partition: number, token: string): Promise<Receipts> {
  const [text = '{}'] = await runtime.store.get(RECEIPTS_TABLE, [String(partition)]);
  const receipts = JSON.parse(text);
  return receipts.token === token ? receipts : { token, done: [], waiting: [], presentsMs: [] };
}

async function pass(context: Context, barrier: Barrier): Promise<void> {
  if (!(await awaitBarrier(context, barrier, MAX_WAIT_MS)))
    throw new Error('Repair waits for the stages before it to catch up');
}
