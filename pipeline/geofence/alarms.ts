import { hashText } from '../collections/text-hash.ts';
import type { CatalogueView } from '../fences/catalogue-view.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import { DAY_MS } from '../text/day.ts';
import { AttributeMerger } from '../vehicles/attributes.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Alerts } from './alerts.ts';
import type { Arrival } from './arrival.ts';
import { deviceTimeOf } from './step-back.ts';
import { transitionAt } from './visit-steps.ts';
import { heardAtMs } from './where.ts';

/** The messages whose alarms a vehicle has raised, so that none is raised again when it is resent. */
export interface RaisedAlarms {
  /** Earliest first: each message's hash and own time, and the time of its alert. */
  latest: [hash: number, sentAtMs: number, timeMs: number][];
  /** A message up to this time may have been dropped from the list. */
  forgottenThroughMs?: number;
}

/** The list is saved with each of the vehicle's positions. */
const MAX_REMEMBERED = 16;
/** Some trackers put one of these in every message. */
const NO_ALARM = /^(|0|false|none|null)$/i;

const merger = new AttributeMerger();

/**
 * The `alarms` setting. It is no `Rule`, since those see only the positions that move a vehicle along its track. An
 * alarm counts in any message, and waits for nothing.
 */
export function raiseAlarms(
  { view, alerts }: { view: CatalogueView; alerts: Alerts },
  vehicle: Vehicle,
  message: PositionRow,
  arrival: Arrival,
): void {
  const own = merger.merge(undefined, message.attributes);
  if (NO_ALARM.test(String(own?.values?.alarm ?? ''))) return;
  const { latest = [], forgottenThroughMs = Number.NEGATIVE_INFINITY } = vehicle.notes?.alarms ?? {};
  const sentAtMs = deviceTimeOf(message);
  const hash = hashText(`${sentAtMs} ${message.latitude} ${message.longitude} ${message.attributes}`);
  if (latest.some(([other, otherMs]) => other === hash && otherMs === sentAtMs)) return;
  // A position's alert has the same id each time, by which the history and the recipients get it only once.
  const mayBeResent = sentAtMs <= forgottenThroughMs && arrival !== 'new';
  if (mayBeResent && arrival !== 'late') return;

  const at = transitionAt(
    message.signOfLife ? vehicle : message,
    false,
    0,
    timeOf(vehicle, message, arrival),
  );
  // Two alarms at one time and place would have one id.
  while (latest.some(([, , timeMs]) => timeMs === at.timeMs)) at.timeMs++;
  const late = arrival === 'late';
  const attributes = merger.merge(vehicle.attributes, message.attributes);
  const fences = fencesAt(view, vehicle, at, late).filter(
    (fence) =>
      fence.definition.alarms &&
      fence.arming?.spanAt(at.timeMs).isArmed !== false &&
      fence.matches(attributes?.values),
  );
  if (fences.length === 0) return;
  // Of a late message, the vehicle's other attributes are those of a later time.
  const details = { attributes: (late ? own : attributes)?.text ?? '', late, skipsFeeds: mayBeResent };
  for (const fence of fences) alerts.raiseAlarm(vehicle, fence, at, details);
  if (!mayBeResent) remember(vehicle, [hash, sentAtMs, at.timeMs]);
}

/** A cheap test, for every message. */
export function mayHoldAlarm({ attributes }: PositionRow): boolean {
  return attributes !== '' && attributes.includes('"alarm":');
}

function timeOf(vehicle: Vehicle, message: PositionRow, arrival: Arrival): number {
  if (arrival === 'new' || arrival === 'late') return message.timeMs;
  // It may be part of a backlog. But a tracker that has lost its fix can also have lost the date.
  const ageMs = vehicle.timeMs - message.timeMs;
  return ageMs > 0 && ageMs < DAY_MS ? message.timeMs : heardAtMs(vehicle, message);
}

/** A vehicle is in a fence for as long as its visit is open, even where a stray or the margin puts it outside. */
function fencesAt(
  { scopes }: CatalogueView,
  { id, profile, stays = [] }: Vehicle,
  { latitude, longitude }: { latitude: number; longitude: number },
  isLate: boolean,
): LiveFence[] {
  const foundCount = scopes.lookUp(id, profile, latitude, longitude);
  const found = scopes.found.slice(0, foundCount);
  const visited = stays.flatMap(({ isOpen, fence }) => (isOpen && !isLate ? fence : []));
  return [...new Set([...found, ...visited])].sort((a, b) => a.version - b.version);
}

function remember(vehicle: Vehicle, raised: RaisedAlarms['latest'][number]): void {
  const before = vehicle.notes?.alarms;
  const latest = [...(before?.latest ?? []), raised].sort((a, b) => a[1] - b[1]);
  const dropped = latest.length > MAX_REMEMBERED ? latest.shift() : undefined;
  vehicle.setNote('alarms', { latest, forgottenThroughMs: dropped?.[1] ?? before?.forgottenThroughMs });
}
