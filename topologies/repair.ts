import { every } from '../pipeline/concurrency/every.ts';
import { type Backlog, repairVehicle } from '../pipeline/geofence/repair/repair-vehicle.ts';
import type { Batch, LogRecord, Stop } from '../pipeline/ports/log.ts';
import type { Row } from '../pipeline/ports/store.ts';
import { awaitBarrier, BARRIERS } from '../pipeline/stream/barriers.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import { HAS_LATE_KEY } from '../pipeline/stream/blocks/partitioning.ts';
import { unpackPositions } from '../pipeline/stream/blocks/position-block.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { packTick, unpackErasure } from '../pipeline/stream/signals.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';
import { KEY_SEPARATOR } from '../schemas/scalars.ts';

/** Backlogs that wait for their upload to go quiet, by partition and vehicle. */
const HELD_TABLE = 'held-backlogs';
/** Those with a visit that only the vehicle's next position can decide. That is no work of ours, so it is no lag. */
const UNDECIDED_TABLE = 'undecided-backlogs';
const MAX_HELD_READ = 10_000;
const VEHICLES_AT_ONCE = 8;
const MAX_HISTORY_WAIT_MS = 20_000;
const WAKE_INTERVAL_MS = 500;

type HeldBacklog = Backlog & { againAtMs: number };

/** Finds the visits and breaches that lie in late positions. */
export const repair: StatelessTopology = {
  ...STAGES.repair,
  canWait: true,

  async handle({ partition, records }: Batch, context: Context): Promise<void> {
    const { store, history } = context.runtime;
    const prefix = partition + KEY_SEPARATOR;
    const backlogs = backlogsIn(records);
    if (records.some(({ value }) => value && kindOf(value) === 'tick')) {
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
  },

  async heldCount({ runtime }: Context): Promise<number> {
    return (await runtime.store.scan(HELD_TABLE, { prefix: '', limit: MAX_HELD_READ })).length;
  },

  /** Wakes a partition through the log, so that only the worker that holds it ever repairs its vehicles. */
  async alongside({ runtime: { store, log }, logger }: Context): Promise<Stop> {
    const value = packTick({ timeMs: 0, upSinceMs: 0 });
    async function wake(): Promise<void> {
      const due = (await store.scan(HELD_TABLE, { prefix: '', limit: MAX_HELD_READ })).filter(isDue);
      const partitions = [...new Set(due.map(({ key }) => Number.parseInt(key, 10)))];
      if (due.length > 0)
        await log.append(partitions.map((partition) => ({ topic: 'tracks', partition, value, weight: 0 })));
    }
    return every(WAKE_INTERVAL_MS, wake, logger);
  },
};

function backlogsIn(records: readonly LogRecord[]): Map<string, Backlog> {
  const backlogs = new Map<string, Backlog>();
  for (const { key, value } of records) {
    if (key !== HAS_LATE_KEY || !value) continue;
    const { vehicleIds, columns } = unpackPositions(value);
    for (const [row, vehicleId] of vehicleIds.entries()) {
      if (columns.late[row] === 0) continue;
      const timeMs = columns.timeMs[row];
      widen(backlogs, vehicleId, { fromMs: timeMs, toMs: timeMs, receivedAtMs: columns.receivedAtMs[row] });
    }
  }
  return backlogs;
}

function vehiclesIn({ value }: LogRecord): readonly string[] {
  if (value && kindOf(value) === 'positions') return unpackPositions(value).vehicleIds;
  return value && kindOf(value) === 'erasure' ? [unpackErasure(value).vehicleId] : [];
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
