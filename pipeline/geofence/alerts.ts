import { NO_OWNER } from '../../schemas/keys.ts';
import { clipGaps, writeGaps } from '../../schemas/records/gaps.ts';
import { closesVisit, fillVisit, opensVisit, VisitRow } from '../../schemas/records/visit.ts';
import type { AlertType, CloseReason } from '../../schemas/rules.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { LiveFence } from '../fences/live-fence.ts';
import { MAX_ALERT_AGE_MS } from '../notify/routing.ts';
import { type AlertBlock, AlertBlockWriter, AlertRow } from '../stream/blocks/alert-block.ts';
import { MAX_BLOCK_ROWS } from '../stream/blocks/partitioning.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { attributesText, propertiesText } from './alert-details.ts';
import { type FenceMark, type Fix, hasNoVisits, Stay, type Transition } from './stay.ts';

const MAX_WITHHELD_ALERTS = 8;
const MAX_BLOCK_TEXT_LENGTH = 512 * 1024;

/** Opens and closes visits, and gathers the alerts that the rules raise. */
export class Alerts {
  /** Becomes the `createdAt` of what is raised. */
  nowMs = 0;
  /** When the edits that are being applied were made. */
  editedAtMs = 0;
  raisedCount = 0;
  /** The open visits that have changed without an alert since the last `take`. */
  readonly revisedVisits: VisitRow[] = [];
  /** The vehicles that may have withheld alerts to release. */
  readonly withholdingFor = new Set<string>();
  readonly #row = new AlertRow();
  #blocks: AlertBlock[] = [];
  #writer: AlertBlockWriter | undefined;
  #expectedRows = 8;
  /** The attributes and properties in the block that is being written, and their length. */
  readonly #texts = new Set<string>();
  #textLength = 0;
  readonly #catalogue: Catalogue | undefined;

  /** The catalogue gives vehicles' names. */
  constructor(catalogue?: Catalogue) {
    this.#catalogue = catalogue;
  }

  open(vehicle: Vehicle<FenceMark>, stay: Stay<FenceMark>, change: Transition): void {
    const isWatch = stay.fence.rule === 'watch';
    stay.isOpen = true;
    stay.startMs = change.timeMs;
    stay.latitude = change.latitude;
    stay.longitude = change.longitude;
    stay.initial = change.initial && isWatch;
    stay.cause = change.cause;
    if (stay.gaps) stay.gaps = clipGaps(stay.gaps, stay.startMs, Infinity);
    if (hasNoVisits(stay.fence)) return;
    const isOld = this.#isTooOld(stay.fence, change.timeMs);
    if (isOld || (change.cause === 0 && precedesFence(stay.fence, change.timeMs))) stay.withheld = [];
    this.raise(isWatch ? 'enter' : 'breach', vehicle, stay, change, change.timeMs);
  }

  close(
    vehicle: Vehicle<FenceMark>,
    stay: Stay<FenceMark>,
    at: Fix,
    timeMs: number,
    reason?: CloseReason,
  ): void {
    if (stay.withheld?.length && !precedesFence(stay.fence, timeMs)) this.release(vehicle, stay);
    if (!hasNoVisits(stay.fence))
      this.raise(stay.fence.rule === 'watch' ? 'exit' : 'clear', vehicle, stay, at, timeMs, reason);
    stay.isOpen = false;
    stay.gaps = undefined;
    stay.withheld = undefined;
  }

  raise(
    type: AlertType,
    vehicle: Vehicle<FenceMark>,
    stay: Stay<FenceMark>,
    at: Fix,
    timeMs: number,
    reason?: CloseReason,
  ): void {
    const row = this.#fill(type, vehicle, stay, at, timeMs, reason);
    row.skipsRecipients = this.#withholds(row, stay, at);
    this.#add(row);
  }

  /** An alarm belongs to its message, and to no visit. Nor does a `moving` that repair has found, which gives its `type`. */
  raiseAlarm(
    vehicle: Vehicle,
    fence: LiveFence,
    at: Fix,
    details: Pick<AlertRow, 'attributes' | 'late' | 'skipsFeeds'> & { type?: AlertType },
  ): void {
    const row = this.#fill('alarm', vehicle, new Stay(fence), at, at.timeMs);
    row.skipsRecipients = precedesFence(fence, at.timeMs);
    this.#add(Object.assign(row, details));
  }

  /** Sends the stay's withheld alerts to its recipients. They are stored and on the feeds already. */
  release(vehicle: Vehicle<FenceMark>, stay: Stay<FenceMark>): void {
    for (const alert of stay.withheld ?? []) {
      const row = this.#fill(alert.type, vehicle, stay, alert, alert.timeMs);
      row.createdAtMs = alert.raisedAtMs;
      row.skipsFeeds = true;
      this.#add(row);
    }
    stay.withheld = undefined;
  }

  /** Has the history store the open visit as it now is. */
  revise(vehicle: Vehicle<FenceMark>, stay: Stay<FenceMark>): void {
    if (hasNoVisits(stay.fence)) return;
    const visit = new VisitRow();
    const type = stay.fence.rule === 'watch' ? 'enter' : 'breach';
    fillVisit(visit, this.#fill(type, vehicle, stay, vehicle, Infinity));
    this.revisedVisits.push(visit);
  }

  /** An alert from before its fence was drawn is not sent, unless its visit turns out to have lasted until then. */
  #withholds({ type, timeMs, vehicleId }: AlertRow, stay: Stay<FenceMark>, at: Fix): boolean {
    const { fence, withheld } = stay;
    if (!withheld) return !hasVisit(stay) && type !== 'silent' && precedesFence(fence, timeMs);
    if (type === 'clear') return true;
    if (!precedesFence(fence, timeMs)) return false;
    const isStartUntold = withheld.length === 0 && !opensVisit(type);
    if (!isStartUntold && !this.#isTooOld(fence, timeMs) && withheld.length < MAX_WITHHELD_ALERTS) {
      const { latitude, longitude, speedKmh, accuracyMeters } = at;
      withheld.push({ type, timeMs, latitude, longitude, speedKmh, accuracyMeters, raisedAtMs: this.nowMs });
      this.withholdingFor.add(vehicleId);
    }
    return true;
  }

  #isTooOld(fence: FenceMark, timeMs: number): boolean {
    return fence instanceof LiveFence && fence.hasRecipients && this.nowMs - timeMs > MAX_ALERT_AGE_MS;
  }

  #fill(
    type: AlertType,
    vehicle: Vehicle<FenceMark>,
    stay: Stay<FenceMark>,
    at: Fix,
    timeMs: number,
    reason?: CloseReason,
  ): AlertRow {
    const row = this.#row;
    const isVisit = hasVisit(stay);
    row.type = type;
    row.vehicleId = vehicle.id;
    row.profile = vehicle.profile;
    row.vehicleName = this.#nameOf(vehicle);
    row.attributes = attributesText(vehicle.attributes);
    row.properties = propertiesText(stay.fence);
    row.fenceLabel = stay.fence.label;
    row.timeMs = timeMs;
    row.latitude = at.latitude;
    row.longitude = at.longitude;
    row.speedKmh = at.speedKmh;
    row.distanceMeters = distanceFrom(stay.fence, at);
    row.createdAtMs = this.nowMs;
    row.sequence = vehicle.alertCount++;
    row.visitStartMs = isVisit ? stay.startMs : Number.NaN;
    row.visitLatitude = isVisit ? stay.latitude : Number.NaN;
    row.visitLongitude = isVisit ? stay.longitude : Number.NaN;
    row.visitCause = isVisit ? stay.cause : 0;
    row.initial = isVisit && stay.initial;
    row.late = false;
    row.reason = reason;
    row.visitGaps =
      stay.gaps && isVisit
        ? writeGaps(clipGaps(stay.gaps, stay.startMs, closesVisit(type) ? timeMs : Infinity))
        : '';
    row.skipsRecipients = false;
    row.skipsFeeds = false;
    return row;
  }

  /** If the vehicle has changed hands since, its name is the new owner's business. */
  #nameOf({ id, profile }: Vehicle<FenceMark>): string {
    const registration = this.#catalogue?.registration(id);
    return registration?.name && (registration.owner ?? NO_OWNER) === profile.owner ? registration.name : '';
  }

  #add(row: AlertRow): void {
    this.#writer ??= new AlertBlockWriter(this.#expectedRows);
    this.#writer.add(row);
    this.raisedCount++;
    this.#countText(row.attributes);
    this.#countText(row.properties);
    if (this.#writer.rowCount === MAX_BLOCK_ROWS || this.#textLength > MAX_BLOCK_TEXT_LENGTH)
      this.#finishBlock();
  }

  #countText(text: string): void {
    if (text === '' || this.#texts.has(text)) return;
    this.#texts.add(text);
    this.#textLength += text.length;
  }

  /** What was raised since the last call, in order. */
  take(): AlertBlock[] {
    this.#finishBlock();
    const blocks = this.#blocks;
    this.#blocks = [];
    this.revisedVisits.length = 0;
    return blocks;
  }

  #finishBlock(): void {
    if (!this.#writer) return;
    this.#expectedRows = Math.min(MAX_BLOCK_ROWS, 2 * this.#writer.rowCount);
    this.#blocks.push(this.#writer.finish());
    this.#writer = undefined;
    this.#texts.clear();
    this.#textLength = 0;
  }
}

function hasVisit({ isOpen, fence }: Stay<FenceMark>): boolean {
  return isOpen && !hasNoVisits(fence);
}

function precedesFence(fence: FenceMark, timeMs: number): boolean {
  return fence instanceof LiveFence && fence.hasRecipients && timeMs < fence.drawnAtMs;
}

function distanceFrom(fence: FenceMark, at: Fix): number {
  if (!(fence instanceof LiveFence) || fence.radiusMeters === undefined) return Number.NaN;
  return Math.round(10 * fence.shape.distanceMeters(at.latitude, at.longitude)) / 10;
}
