import type { Visit } from '../../../schemas/alert.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import { NO_OWNER } from '../../../schemas/scalars.ts';
import type { Catalogue } from '../../fences/catalogue.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { AlertRow } from '../../stream/blocks/alert-block.ts';
import { closesVisit, opensVisit, showVisit } from '../../stream/blocks/alert-view.ts';
import { PositionRow } from '../../stream/blocks/position-block.ts';
import { Vehicle } from '../../vehicles/vehicle.ts';
import { Alerts } from '../alerts.ts';
import { Geofencer } from '../geofencer.ts';
import { Stay } from '../stay.ts';
import { transitionAt } from '../visit-steps.ts';
import { confirmingPlace, handOver, type Step, surelyClosedPlace } from './backlog-visit.ts';

/** A visit that only late positions could open, with all of its alerts. */
export interface BacklogVisit {
  visit: Visit;
  alerts: AlertRow[];
  /** The stretch of the track in which a position that has yet to arrive could change it. */
  evidence: [fromPlace: number, toPlace: number];
}

export interface BacklogFindings {
  visits: BacklogVisit[];
  /** Where those visits begin that the track is too short to decide. */
  undecidedPlaces: number[];
}

/** Runs a stretch of one vehicle's history through the rules, in the order in which it should have arrived. */
export function findBacklogVisits(
  catalogue: Catalogue,
  track: readonly StoredPosition[],
  nowMs: number,
): BacklogFindings {
  const steps = track.map(stepOf);
  const { alertsByVisit, unconfirmed } = replay(catalogue, track[0].vehicleId, steps, nowMs);
  const places = new Map<number, number>();
  for (const [place, { timeMs, late }] of steps.entries())
    if (late || !places.has(timeMs)) places.set(timeMs, place);
  const placeAt = (timeMs: number): number =>
    places.get(timeMs) ?? steps.findIndex((step) => step.timeMs >= timeMs);

  const findings: BacklogFindings = { visits: [], undecidedPlaces: [] };
  for (const stay of unconfirmed.filter(({ isOpen }) => !isOpen)) {
    const place = placeAt(stay.pending?.timeMs as number);
    if (steps.slice(place).some(({ late }) => late)) findings.undecidedPlaces.push(place);
  }
  for (const replayed of alertsByVisit.values()) {
    const [opening, last] = [replayed[0], replayed[replayed.length - 1]];
    const { fenceId, fenceOwner = NO_OWNER } = showVisit(opening);
    const fence = catalogue.fence(fenceOwner, fenceId) as LiveFence;
    const firstPlace = placeAt(opening.timeMs);
    const openers = steps.slice(firstPlace, confirmingPlace(fence, steps, firstPlace) + 1);
    if (!openers.some(({ late }) => late) || (track[firstPlace].owner ?? NO_OWNER) !== opening.profile.owner)
      continue;

    const closingPlace = closesVisit(last.type) ? placeAt(last.timeMs) : steps.length;
    const lastPlace = handOver(fence, steps, firstPlace, closingPlace);
    if (lastPlace === 'taken') continue;
    const mayBeClosing = closingPlace === steps.length && unconfirmed.some((stay) => stay.fence === fence);
    if (lastPlace === steps.length || mayBeClosing) {
      findings.undecidedPlaces.push(firstPlace);
      continue;
    }
    const alerts = lastPlace === closingPlace ? replayed : closedAt(replayed, fence, steps[lastPlace]);
    for (const alert of alerts) alert.late = true;
    findings.visits.push({
      visit: showVisit(alerts[alerts.length - 1]),
      alerts,
      evidence: [surelyClosedPlace(fence, steps, firstPlace), confirmingPlace(fence, steps, lastPlace)],
    });
  }
  return findings;
}

function replay(
  catalogue: Catalogue,
  vehicleId: string,
  steps: readonly Step[],
  nowMs: number,
): { alertsByVisit: Map<string, AlertRow[]>; unconfirmed: Stay[] } {
  const geofencer = new Geofencer(catalogue);
  geofencer.alerts.nowMs = nowMs;
  const position = Object.assign(new PositionRow(), { vehicleId });
  for (const step of steps) geofencer.take(Object.assign(position, step, { receivedAtMs: step.timeMs }));

  const alertsByVisit = new Map<string, AlertRow[]>();
  for (const block of geofencer.alerts.take()) {
    for (let index = 0; index < block.rowCount; index++) {
      const alert = new AlertRow().read(block, index);
      // Whether the tracker was silent was settled at the time.
      if (Number.isNaN(alert.visitStartMs) || alert.type === 'silent') continue;
      const { id } = showVisit(alert);
      if (opensVisit(alert.type)) alertsByVisit.set(id, []);
      alertsByVisit.get(id)?.push(alert);
    }
  }
  const { stays = [] } = geofencer.vehicles.load(geofencer.vehicles.slotFor(vehicleId));
  return { alertsByVisit, unconfirmed: stays.filter((stay) => stay.pending) };
}

/** A visit's alerts, had it ended at this earlier position. */
function closedAt(replayed: readonly AlertRow[], fence: LiveFence, at: Step): AlertRow[] {
  const [opening] = replayed;
  const kept = replayed.filter(
    (alert) => alert === opening || (alert.timeMs < at.timeMs && !closesVisit(alert.type)),
  );
  const { vehicleId: id, profile, sequence, timeMs, latitude, longitude } = opening;
  const vehicle = Object.assign(new Vehicle(), { id, profile, alertCount: sequence });
  const [alerts, stay] = [new Alerts(), new Stay(fence)];
  alerts.nowMs = opening.createdAtMs;
  alerts.open(
    vehicle,
    stay,
    transitionAt({ ...at, timeMs, latitude, longitude }, opening.initial, opening.visitCause),
  );
  alerts.close(vehicle, stay, at, at.timeMs);
  return [...kept, new AlertRow().read(alerts.take()[0], 1)];
}

function stepOf({ timestamp, latitude, longitude, speed, accuracy, late = false }: StoredPosition): Step {
  const [speedKmh, accuracyMeters] = [speed ?? Number.NaN, accuracy ?? Number.NaN];
  return { timeMs: Date.parse(timestamp), latitude, longitude, speedKmh, accuracyMeters, late };
}
