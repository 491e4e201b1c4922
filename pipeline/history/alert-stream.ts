import type { Alert } from '../../schemas/alert.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { AlertType } from '../../schemas/rules.ts';
import { type Access, maySee } from '../access/access.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { Batch, Log, Stop } from '../ports/log.ts';
import { AlertRow, unpackAlerts } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import { kindOf } from '../stream/blocks/packing.ts';
import type { Context } from '../stream/context.ts';
import { ErasedAlerts } from './erased-alerts.ts';

const STEPS_PER_ALERT = 5;

export interface AlertFilter {
  vehicleId?: string;
  fenceId?: string;
  type?: AlertType[];
}

export interface AlertListener {
  /** `id` is what to pass as `lastEventId` to go on after this alert. Reading waits for the promise. */
  onAlert(alert: Alert, id: string): void | Promise<void>;
  /** Some alerts were no longer in the log. They are still in the history. */
  onGap(): void | Promise<void>;
}

/** For each partition, the record to read next and how many of its rows were already sent. */
type Place = { offset: number; sentRows: number }[];

/** Passes on alerts as they are raised: from now, or from just after the one with `lastEventId`. */
export async function streamAlerts(
  context: Context,
  access: Access,
  filter: AlertFilter & { lastEventId?: string },
  listener: AlertListener,
): Promise<Stop> {
  const { log } = context.runtime;
  const asked = filter.lastEventId ? readPlace(filter.lastEventId, log.partitionCount('events')) : undefined;
  const from = asked?.map(({ offset }) => offset);
  const erased = from ? await findErasures(log, from) : new ErasedAlerts();
  const row = new AlertRow();

  async function handle({ partition, records }: Batch): Promise<void> {
    const place = await started;
    const pacer = new Pacer();
    for (const { offset, value } of records) {
      if (offset > place[partition].offset) await listener.onGap();
      const firstRow = offset === place[partition].offset ? place[partition].sentRows : 0;
      const block = value && kindOf(value) === 'alerts' ? unpackAlerts(value) : undefined;
      for (let index = firstRow; block && index < block.rowCount; index++) {
        if (pacer.isDue(STEPS_PER_ALERT)) await pacer.pause();
        if (!passes(row.read(block, index), access, filter) || erased.includes(row, offset)) continue;
        const alert = showAlert(row);
        if (filter.fenceId !== undefined && alert.fenceId !== filter.fenceId) continue;
        const isLast = index === block.rowCount - 1;
        place[partition] = isLast ? { offset: offset + 1, sentRows: 0 } : { offset, sentRows: index + 1 };
        await listener.onAlert(alert, writePlace(place));
      }
      place[partition] = { offset: offset + 1, sentRows: 0 };
    }
  }

  const following = log.follow({ topic: 'events', from: from ?? 'end', handle });
  const started: Promise<Place> = following.then(async ({ startOffsets }) => {
    if (asked?.some(({ offset }, partition) => offset !== startOffsets[partition])) await listener.onGap();
    return startOffsets.map((offset, partition) =>
      asked?.[partition].offset === offset ? asked[partition] : { offset, sentRows: 0 },
    );
  });
  await started;
  return (await following).stop;
}

/** An erasure comes after its vehicle's alerts in the log, so a stream that resumes has to look ahead for it. */
async function findErasures(log: Log, from: readonly number[]): Promise<ErasedAlerts> {
  const erased = new ErasedAlerts();
  const follower = await log.follow({ topic: 'events', from, handle: ({ records }) => erased.note(records) });
  await follower.catchUp().finally(follower.stop);
  return erased;
}

function passes(row: AlertRow, access: Access, { vehicleId, type }: AlertFilter): boolean {
  return (
    !row.skipsFeeds &&
    maySee(access, row.profile.owner) &&
    (vehicleId === undefined || row.vehicleId === vehicleId) &&
    (type === undefined || type.includes(row.type))
  );
}

function writePlace(place: Place): string {
  return place.map(({ offset, sentRows }) => `${offset}-${sentRows}`).join('.');
}

function readPlace(id: string, partitionCount: number): Place {
  const parts = id.split('.');
  if (parts.length !== partitionCount || !parts.every((part) => /^\d{1,15}-\d{1,9}$/.test(part))) {
    throw new Refusal(
      'invalid',
      'Last-Event-ID must be the `id:` of an event from this stream.',
      'Last-Event-ID',
    );
  }
  return parts.map((part) => part.split('-').map(Number)).map(([offset, sentRows]) => ({ offset, sentRows }));
}
