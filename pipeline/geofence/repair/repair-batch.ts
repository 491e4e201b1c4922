import { KEY_SEPARATOR } from '../../../schemas/scalars.ts';
import { every } from '../../concurrency/every.ts';
import type { Batch, Stop } from '../../ports/log.ts';
import type { Row } from '../../ports/store.ts';
import { awaitBarrier, BARRIERS } from '../../stream/barriers.ts';
import { HAS_LATE_KEY } from '../../stream/blocks/partitioning.ts';
import type { Context } from '../../stream/context.ts';
import type { PackedMessage } from '../../stream/messages.ts';
import { packTick } from '../../stream/signals.ts';
import { type Backlog, repairVehicle } from './repair-vehicle.ts';

/** Backlogs that wait for their upload to go quiet, by partition and vehicle. */
const HELD_TABLE = 'held-backlogs';
/** Those with a visit that only the vehicle's next position can decide. That is no work of ours, so it is no lag. */
const UNDECIDED_TABLE = 'undecided-backlogs';
const MAX_HELD_READ = 10_000;
const VEHICLES_AT_ONCE = 8;
const MAX_HISTORY_WAIT_MS = 20_000;
const WAKE_INTERVAL_MS = 500;

type HeldBacklog = Backlog & { againAtMs: number };

/** Repairs each vehicle that has late positions in the batch, or whose backlog the batch may decide. */
export async function repairBatch(
  { partition, records }: Batch<PackedMessage>,
  context: Context,
): Promise<void> {
  const { store, history } = context.runtime;
  const prefix = partition + KEY_SEPARATOR;
  const backlogs = backlogsIn(records);
  if (records.some(({ kind }) => kind === 'tick')) {
    for (const row of await store.scan(HELD_TABLE, { prefix, limit: MAX_HELD_READ })) {
      if (isDue(row)) widen(backlogs, row.key.slice(prefix.length), JSON.parse(row.value));
    }
  }
  const undecided = await store.scan(UNDECIDED_TABLE, { prefix, limit: MAX_HELD_READ });
  const heardFrom = new Set(undecided.length > 0 ? records.flatMap(vehiclesIn) : []);
  for (const { key, value } of undecided) {
    const vehicleId = key.slice(prefix.length);
    if (heardFrom.has(vehicleId) || backlogs.has(vehicleId)) widen(backlogs, vehicleId, JSON.parse(value));
  }
  if (backlogs.size === 0) return;
  const completeAtMs = Date.now();
  if (!(await awaitBarrier(context, BARRIERS.historyWritten, MAX_HISTORY_WAIT_MS))) {
    throw new Error('Late positions wait for the history to catch up');
  }
  await Promise.all([history.refresh(), context.syncCatalogue()]);

  const undecidedKeys = new Set(undecided.map(({ key }) => key));
  const vehicleIds = backlogs.keys();
  async function work(): Promise<void> {
    for (const vehicleId of vehicleIds) {
      const key = prefix + vehicleId;
      const [held] = await store.get(HELD_TABLE, [key]);
      if (held) widen(backlogs, vehicleId, JSON.parse(held));
      const backlog = backlogs.get(vehicleId) as Backlog;
      const { againAtMs, awaitsPosition } = await repairVehicle(
        context,
        partition,
        vehicleId,
        backlog,
        completeAtMs,
      );
      const value =
        againAtMs === undefined ? null : JSON.stringify({ ...backlog, againAtMs } satisfies HeldBacklog);
      if (!held && !value && !awaitsPosition && !undecidedKeys.has(key)) continue;
      await store.write([
        { table: HELD_TABLE, key, value },
        { table: UNDECIDED_TABLE, key, value: awaitsPosition ? JSON.stringify(backlog) : null },
      ]);
    }
  }
  // All must have ended before a retry starts, or two would repair one vehicle.
  const outcomes = await Promise.allSettled(Array.from({ length: VEHICLES_AT_ONCE }, work));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

export async function countHeldBacklogs({ runtime }: Context): Promise<number> {
  return (await runtime.store.scan(HELD_TABLE, { prefix: '', limit: MAX_HELD_READ })).length;
}

/** Wakes a partition through the log, so that only the worker that holds it ever repairs its vehicles. */
export function startWaking({ runtime: { store, log }, logger }: Context): Stop {
  const value = packTick({ timeMs: 0, upSinceMs: 0 });
  async function wake(): Promise<void> {
    const due = (await store.scan(HELD_TABLE, { prefix: '', limit: MAX_HELD_READ })).filter(isDue);
    const partitions = [...new Set(due.map(({ key }) => Number.parseInt(key, 10)))];
    if (due.length > 0)
      await log.append(partitions.map((partition) => ({ topic: 'tracks', partition, value, weight: 0 })));
  }
  return every(WAKE_INTERVAL_MS, wake, logger);
}

function backlogsIn(records: readonly PackedMessage[]): Map<string, Backlog> {
  const backlogs = new Map<string, Backlog>();
  for (const message of records) {
    if (message.key !== HAS_LATE_KEY || message.kind !== 'positions') continue;
    const { vehicleIds, columns } = message.unpack();
    for (const [row, vehicleId] of vehicleIds.entries()) {
      if (columns.late[row] === 0) continue;
      const timeMs = columns.timeMs[row];
      widen(backlogs, vehicleId, { fromMs: timeMs, toMs: timeMs, receivedAtMs: columns.receivedAtMs[row] });
    }
  }
  return backlogs;
}

function vehiclesIn(message: PackedMessage): readonly string[] {
  if (message.kind === 'positions') return message.unpack().vehicleIds;
  return message.kind === 'erasure' ? [message.content.vehicleId] : [];
}

function widen(backlogs: Map<string, Backlog>, vehicleId: string, added: Backlog): void {
  const { fromMs, toMs, receivedAtMs } = backlogs.get(vehicleId) ?? added;
  backlogs.set(vehicleId, {
    fromMs: Math.min(fromMs, added.fromMs),
    toMs: Math.max(toMs, added.toMs),
    receivedAtMs: Math.min(receivedAtMs, added.receivedAtMs),
  });
}

function isDue(row: Row): boolean {
  return (JSON.parse(row.value) as HeldBacklog).againAtMs <= Date.now();
}
