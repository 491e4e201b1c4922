import type { Registry } from 'prom-client';
import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord, LogPlace } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import type { Runtime } from '../ports/runtime.ts';
import { countDelivery, isCapped } from './channels.ts';
import { erasureMark } from './forget.ts';
import { channelOf, MAX_ALERT_AGE_MS } from './notification.ts';
import { admissionKeys, admitAlert, type Tallies } from './notification-limits.ts';
import { enqueue } from './queue.ts';
import { changeRecord, deliveryId, readRecords } from './records.ts';
import { transact } from './rows.ts';
import { loadTallies } from './tallies.ts';

export const NOTICES_PER_WRITE = 200;

/** An alert, and one destination that wants it. */
export interface Notice {
  alert: Alert;
  destination: Destination;
  origin: LogPlace;
}

export interface NoticeIntake {
  runtime: Pick<Runtime, 'store' | 'jobs'>;
  settings: { delivery: DeliverySettings };
  metrics: Registry;
}

/**
 * Records each notice that is new, in one write with the caps and cooldowns that it uses, and then gives it a job.
 * A repeat finds the records, and only makes sure of their jobs.
 */
export async function recordNotices(
  intake: NoticeIntake,
  notices: readonly Notice[],
  nowMs: number,
): Promise<void> {
  if (notices.length === 0) return;
  const { store, jobs } = intake.runtime;
  const byId = new Map(notices.map((notice) => [deliveryId(notice.alert.id, notice.destination), notice]));
  const tallyKeys = [...byId].flatMap(([id, { alert, destination }]) => [
    erasureMark(id, alert),
    ...admissionKeys(alert, destination),
  ]);

  const { known, created } = await transact(store, async () => {
    const [found, { tallies, changes }] = await Promise.all([
      readRecords(store, [...byId.keys()]),
      loadTallies(store, tallyKeys),
    ]);
    const created = [...byId]
      .filter(([id, { alert }], index) => !found[index] && !tallies.has(erasureMark(id, alert)))
      .map(([id, notice]) => newRecord(id, notice, tallies, intake.settings.delivery, nowMs));
    return {
      changes: [...created.flatMap((record) => changeRecord(undefined, record)), ...changes()],
      result: { known: found.filter((record) => record !== undefined), created },
    };
  });
  for (const { status, destination } of created) {
    if (status === 'held') countDelivery(intake.metrics, channelOf(destination), 'held');
  }
  await enqueue(jobs, [...known, ...created]);
}

function newRecord(
  id: string,
  notice: Notice,
  tallies: Tallies,
  settings: DeliverySettings,
  nowMs: number,
): DeliveryRecord {
  const { alert, destination } = notice;
  const verdict =
    nowMs - Date.parse(alert.timestamp) > MAX_ALERT_AGE_MS
      ? { reason: 'The alert was over 24 hours old when its turn came.' }
      : admitAlert(tallies, alert, destination, { ...settings, nowMs }, isCapped(settings, destination));
  return {
    id,
    ...notice,
    ...verdict,
    status: verdict.reason === undefined ? 'pending' : 'held',
    attemptCount: 0,
    attempts: [],
    createdAtMs: nowMs,
    round: { number: 1, startedAtMs: nowMs, failures: 0, dueAtMs: nowMs },
  };
}
