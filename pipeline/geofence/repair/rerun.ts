import type { StoredPosition } from '../../../schemas/position.ts';
import { AlertRow } from '../../../schemas/records/alert.ts';
import { readFenceLabel } from '../../../schemas/records/fence-label.ts';
import { clipGaps, readGaps, writeGaps } from '../../../schemas/records/gaps.ts';
import type { PositionRow } from '../../../schemas/records/position.ts';
import { closesVisit, fillVisit, opensVisit, VisitRow } from '../../../schemas/records/visit.ts';
import type { Catalogue } from '../../fences/catalogue.ts';
import type { CatalogueView } from '../../fences/catalogue-view.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import type { Vehicle } from '../../vehicles/vehicle.ts';
import { Geofencer } from '../geofencer.ts';
import { hasNoVisits, Stay } from '../stay.ts';
import { abandon } from '../visit-steps.ts';
import { positionRowOf, timeOf } from './stored-rows.ts';
import type { Episode } from './stored-visits.ts';

/** A position is known to be a stray within this many. */
const RECENT_POSITIONS = 4;

/** Runs one vehicle's stored positions through an engine of their own, as if each had arrived when it was made. */
export class Rerun {
  /** In the order of their starts, for each fence. */
  readonly found: Episode[] = [];
  readonly open = new Map<LiveFence, Episode>();
  /** The `speeding` alerts of fences that have no visits. */
  readonly speeding: { fence: LiveFence; alert: AlertRow }[] = [];
  readonly #geofencer: Geofencer;
  readonly #slot: number;
  /** The fences that the vehicle was in when the run began, though no visit was stored. */
  #alreadyIn: LiveFence[] = [];
  /** What happened up to this time is taken from the history. */
  #beganAtMs = Number.NaN;
  readonly #recent: StoredPosition[] = [];
  /** A stored stray is among these until the run finds it to be one. */
  readonly #wronglyMarked = new Set<StoredPosition>();

  constructor(catalogue: Catalogue, view: CatalogueView, vehicleId: string) {
    this.#geofencer = new Geofencer(catalogue);
    this.#geofencer.view = view;
    this.#geofencer.alerts.nowMs = Date.now();
    this.#geofencer.keep = (row) => row.stray && this.#noteStray(row);
    this.#slot = this.#geofencer.vehicles.slotFor(vehicleId);
  }

  get vehicle(): Vehicle {
    const vehicle = this.#geofencer.vehicles.load(this.#slot);
    vehicle.profile = this.#geofencer.view.profileOf(vehicle.id);
    return vehicle;
  }

  /** Whether what the last positions show is still waiting for later ones. */
  get isUndecided(): boolean {
    const { notes, stays = [] } = this.vehicle;
    return notes?.jump !== undefined || stays.some(({ pending }) => pending);
  }

  /** The earlier positions only give the engine a track. Which visits are under way is taken from the history. */
  begin(earlier: readonly StoredPosition[], underWay: readonly Episode[]): void {
    for (const position of earlier) this.#play(position);
    this.#geofencer.alerts.take();
    const { vehicle } = this;
    this.#beganAtMs = vehicle.timeMs;
    const before = vehicle.stays ?? [];
    this.#alreadyIn = before.filter(({ isOpen }) => isOpen).map(({ fence }) => fence);
    const stays = new Map(
      before.map((stay) => [
        stay.fence,
        hasNoVisits(stay.fence) ? stay : Object.assign(new Stay(stay.fence), { states: stay.states }),
      ]),
    );
    for (const { fence, visit, alerts } of underWay) {
      const { timeMs: startMs, latitude, longitude, initial, cause } = visit;
      const gaps = clipGaps(readGaps(visit.gaps), startMs, vehicle.timeMs || startMs);
      const stay = stays.get(fence) ?? new Stay(fence);
      stays.set(
        fence,
        Object.assign(stay, { isOpen: true, startMs, latitude, longitude, initial, cause, gaps }),
      );
      const copy = Object.assign(new VisitRow(), visit, { endMs: Infinity, reason: undefined });
      this.#add({ fence, visit: copy, alerts: alerts.filter(({ type }) => opensVisit(type)) });
    }
    vehicle.stays = stays.size > 0 ? [...stays.values()] : undefined;
    this.#geofencer.save(this.#slot, vehicle);
  }

  /** `completed` is the same position, with any attributes that it leaves unsaid. */
  take(position: StoredPosition, completed: StoredPosition): void {
    if (this.#recent.push(position) > RECENT_POSITIONS) this.#recent.shift();
    if (position.stray) this.#wronglyMarked.add(position);
    this.#play(completed);
    this.#gather();
  }

  confirmJump(): void {
    this.#geofencer.endWaits();
    this.#gather();
  }

  /** The positions whose `stray` is wrong in the history, as they should be. */
  changedStrays(): StoredPosition[] {
    const waitsFromMs = this.vehicle.notes?.jump?.positions[0].timeMs ?? Infinity;
    return [...this.#wronglyMarked]
      .filter((position) => timeOf(position) < waitsFromMs)
      .map((position) => ({ ...position, stray: !position.stray }));
  }

  /** Ends a visit at the last position, as a handover does. */
  handOver(fence: LiveFence): void {
    const { vehicle } = this;
    for (const stay of vehicle.stays ?? [])
      if (stay.fence === fence) abandon(this.#geofencer.alerts, vehicle, stay, 'reassigned');
    this.#gather();
  }

  /** Brings the visits that are still open up to date. */
  finish(): void {
    for (const { fence, gaps } of this.vehicle.stays ?? []) {
      const episode = this.open.get(fence);
      if (episode) episode.visit.gaps = writeGaps(gaps ?? []);
    }
  }

  #play(position: StoredPosition): void {
    const row = positionRowOf(position);
    row.receivedAtMs = row.timeMs;
    row.deviceTimeMs = Number.NaN;
    row.stray = false;
    // Without timers a tick would only end a wait, which the position does too.
    if (this.#geofencer.view.hasTimers) this.#geofencer.tick({ timeMs: row.timeMs - 1, upSinceMs: 0 });
    this.#geofencer.take(row, this.#slot);
  }

  #noteStray({ timeMs, latitude, longitude }: PositionRow): void {
    const isSame = (position: StoredPosition): boolean =>
      timeOf(position) === timeMs && position.latitude === latitude && position.longitude === longitude;
    const position = this.#recent.find(isSame);
    if (position?.stray) this.#wronglyMarked.delete(position);
    else if (position) this.#wronglyMarked.add(position);
  }

  #gather(): void {
    for (const block of this.#geofencer.alerts.take()) {
      for (let row = 0; row < block.rowCount; row++) {
        const alert = new AlertRow().read(block, row);
        const { owner, id } = readFenceLabel(alert.fenceLabel);
        const fence = this.#geofencer.view.fence(owner, id);
        if (!fence || alert.skipsFeeds || alert.timeMs <= this.#beganAtMs) continue;
        alert.late = this.#recent.some((position) => position.late && timeOf(position) === alert.timeMs);
        if (opensVisit(alert.type)) {
          this.#add({ fence, visit: new VisitRow(), alerts: [] });
          alert.initial ||= alert.type === 'enter' && this.#alreadyIn.includes(fence);
        }
        if (alert.type === 'speeding' && hasNoVisits(fence)) this.speeding.push({ fence, alert });
        const episode = this.open.get(fence);
        if (!episode) continue;
        episode.alerts.push(alert);
        if (opensVisit(alert.type)) fillVisit(episode.visit, alert);
        if (!closesVisit(alert.type)) continue;
        Object.assign(episode.visit, { endMs: alert.timeMs, reason: alert.reason, gaps: alert.visitGaps });
        this.open.delete(fence);
      }
    }
    if (this.#alreadyIn.length > 0 && !this.isUndecided) this.#alreadyIn = [];
  }

  #add(episode: Episode): void {
    this.found.push(episode);
    this.open.set(episode.fence, episode);
  }
}
