import type { AlertType, CloseReason } from '../../schemas/alert.ts';
import { LiveFence } from '../fences/live-fence.ts';
import { type AlertBlock, AlertBlockWriter, AlertRow } from '../stream/blocks/alert-block.ts';
import { MAX_BLOCK_ROWS } from '../stream/blocks/partitioning.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { FenceMark, Fix, Stay, Transition } from './stay.ts';

/** Opens and closes visits, and gathers the alerts that the rules raise. */
export class Alerts {
  /** Becomes the `createdAt` of what is raised. */
  nowMs = 0;
  readonly #row = new AlertRow();
  #blocks: AlertBlock[] = [];
  #writer: AlertBlockWriter | undefined;
  #expectedRows = 8;

  open(vehicle: Vehicle<FenceMark>, stay: Stay<FenceMark>, change: Transition): void {
    const isWatch = stay.fence.rule === 'watch';
    stay.isOpen = true;
    stay.startMs = change.timeMs;
    stay.latitude = change.latitude;
    stay.longitude = change.longitude;
    stay.initial = change.initial && isWatch;
    stay.cause = change.cause;
    this.raise(isWatch ? 'enter' : 'breach', vehicle, stay, change, change.timeMs);
  }

  close(
    vehicle: Vehicle<FenceMark>,
    stay: Stay<FenceMark>,
    at: Fix,
    timeMs: number,
    reason?: CloseReason,
  ): void {
    this.raise(stay.fence.rule === 'watch' ? 'exit' : 'clear', vehicle, stay, at, timeMs, reason);
    stay.isOpen = false;
  }

  raise(
    type: AlertType,
    vehicle: Vehicle<FenceMark>,
    stay: Stay<FenceMark>,
    at: Fix,
    timeMs: number,
    reason?: CloseReason,
  ): void {
    const row = this.#row;
    row.type = type;
    row.vehicleId = vehicle.id;
    row.profile = vehicle.profile;
    row.fenceLabel = stay.fence.label;
    row.timeMs = timeMs;
    row.latitude = at.latitude;
    row.longitude = at.longitude;
    row.speedKmh = at.speedKmh;
    row.distanceMeters = distanceFrom(stay.fence, at);
    row.createdAtMs = this.nowMs;
    row.sequence = vehicle.alertCount++;
    row.visitStartMs = stay.isOpen ? stay.startMs : Number.NaN;
    row.visitLatitude = stay.isOpen ? stay.latitude : Number.NaN;
    row.visitLongitude = stay.isOpen ? stay.longitude : Number.NaN;
    row.visitCause = stay.isOpen ? stay.cause : 0;
    row.initial = stay.isOpen && stay.initial;
    row.reason = reason;
    this.#writer ??= new AlertBlockWriter(this.#expectedRows);
    this.#writer.add(row);
    if (this.#writer.rowCount === MAX_BLOCK_ROWS) this.#finishBlock();
  }

  /** What was raised since the last call, in order. */
  take(): AlertBlock[] {
    this.#finishBlock();
    const blocks = this.#blocks;
    this.#blocks = [];
    return blocks;
  }

  #finishBlock(): void {
    if (!this.#writer) return;
    this.#expectedRows = Math.min(MAX_BLOCK_ROWS, 2 * this.#writer.rowCount);
    this.#blocks.push(this.#writer.finish());
    this.#writer = undefined;
  }
}

function distanceFrom(fence: FenceMark, at: Fix): number {
  if (!(fence instanceof LiveFence) || fence.radiusMeters === undefined) return Number.NaN;
  return Math.round(10 * fence.shape.distanceMeters(at.latitude, at.longitude)) / 10;
}
