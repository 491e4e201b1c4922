import type { Alert } from '../../schemas/alert.ts';
import { readFenceLabel } from '../../schemas/records/fence-label.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { ALERT_TYPES, type AlertType } from '../../schemas/rules.ts';
import { type Access, maySee } from '../access/access.ts';
import { shownTo } from '../access/shown-alert.ts';
import type { Log, Stop } from '../ports/log.ts';
import { type AlertBlock, AlertRow, unpackAlerts } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import { kindOf } from '../stream/blocks/packing.ts';
import type { Context } from '../stream/context.ts';
import { type FeedFormat, type Place, SharedFeed } from '../stream/shared-feed.ts';
import { ErasedAlerts } from './erased-alerts.ts';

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
  /** The log could not be read, and nothing more will come. */
  onFault?(): void;
}

const ALERT_FEED: FeedFormat<AlertRow> = {
  topic: 'events',
  itemsOf({ value }) {
    if (!value || kindOf(value) !== 'alerts') return undefined;
    const [block, row] = [unpackAlerts(value), new AlertRow()];
    return { count: block.rowCount, at: (index) => row.read(block, index), keys: () => keysIn(block) };
  },
  keysOf: ({ type, vehicleId, fenceLabel, profile, skipsFeeds }) =>
    skipsFeeds || vehicleId === '' ? [] : keysAbout(type, [vehicleId], [fenceLabel], [profile]),
};

function keysIn({ columns, vehicleIds, fenceLabels, profiles }: AlertBlock): string[] {
  const [vehicles, labels] = [[...new Set(vehicleIds)], fenceLabels.filter(Boolean)];
  return [...new Set(columns.typeNumber)].flatMap((number) =>
    keysAbout(ALERT_TYPES[number], vehicles, labels, profiles),
  );
}

function keysAbout(
  type: AlertType,
  vehicleIds: string[],
  fenceLabels: string[],
  profiles: Profile[],
): string[] {
  const keys: string[] = [type];
  for (const { owner } of profiles) keys.push(`${type} owner ${owner}`);
  for (const vehicleId of vehicleIds) keys.push(`${type} vehicle ${vehicleId}`);
  for (const label of fenceLabels) keys.push(`${type} fence ${readFenceLabel(label).id}`);
  return keys;
}

/** Passes on alerts as they are raised: from now, or from just after the one with `lastEventId`. */
export async function streamAlerts(
  { runtime: { log } }: Context,
  access: Access,
  filter: AlertFilter & { lastEventId?: string },
  { onAlert, onGap, onFault }: AlertListener,
): Promise<Stop> {
  const asked = filter.lastEventId ? readPlace(filter.lastEventId, log.partitionCount('events')) : undefined;
  const erased = asked
    ? await findErasures(
        log,
        asked.map(({ offset }) => offset),
      )
    : new ErasedAlerts();
  function take(row: AlertRow, offset: number, place: Place): void | Promise<void> {
    if (!maySee(access, row.profile.owner) || erased.includes(row, offset)) return;
    if (filter.fenceId !== undefined && readFenceLabel(row.fenceLabel).id !== filter.fenceId) return;
    return onAlert(shownTo(access, showAlert(row)), writePlace(place));
  }
  return SharedFeed.of(log, ALERT_FEED).read({ keys: keysFor(access, filter), take, onGap, onFault }, asked);
}

/** A stream is filed under the narrowest thing that it asks for. */
function keysFor({ owner }: Access, { vehicleId, fenceId, type }: AlertFilter): string[] {
  const narrowest = Object.entries({ vehicle: vehicleId, fence: fenceId, owner }).find(
    ([, id]) => id !== undefined,
  );
  return [...new Set(type ?? ALERT_TYPES)].map((one) => [one, ...(narrowest ?? [])].join(' '));
}

/** An erasure comes after its vehicle's alerts in the log, so a stream that resumes has to look ahead for it. */
async function findErasures(log: Log, from: readonly number[]): Promise<ErasedAlerts> {
  const erased = new ErasedAlerts();
  const follower = await log.follow({ topic: 'events', from, handle: ({ records }) => erased.note(records) });
  await follower.catchUp().finally(follower.stop);
  return erased;
}

function writePlace(place: Place): string {
  return place.map(({ offset, sentItems }) => `${offset}-${sentItems}`).join('.');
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
  return parts
    .map((part) => part.split('-').map(Number))
    .map(([offset, sentItems]) => ({ offset, sentItems }));
}
