import type { Fence } from '../../schemas/fence.ts';
import { writeAroundLabel } from '../../schemas/records/fence-label.ts';
import type { FenceTimes } from '../fences/catalogue-records.ts';
import { LiveFence } from '../fences/live-fence.ts';
import { CircleShape } from '../geo/circle-shape.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';

/** All that the stage saves of a fence. With it, a pair can close although its fence went while the stage was down. */
export interface SavedFence extends FenceTimes {
  /** Without its recipients, whose secrets belong in the catalogue alone. */
  definition: Fence;
  version: number;
  hasRecipients: boolean;
}

/** An `around` fence that is centred on one vehicle at a time. The engine can then judge by it as by any circle. */
export class MovingFence extends LiveFence {
  override readonly shape: CircleShape;
  override readonly hasRecipients: boolean;
  readonly saved: SavedFence;
  /** It is asked for at every comparison. */
  readonly ageLimitMs = this.maxAgeMs;
  #aroundVehicleId = '';
  #aroundOwner = '';

  constructor(saved: SavedFence) {
    super(saved.definition, saved.version, undefined, saved);
    this.shape = new CircleShape(0.5, 0.5, saved.definition.radiusMeters as number);
    this.hasRecipients = saved.hasRecipients;
    this.saved = saved;
  }

  static of({ definition, version, createdAtMs, drawnAtMs, hasRecipients }: LiveFence): MovingFence {
    const { notify: _secrets, ...rest } = definition;
    return new MovingFence({ definition: rest, version, createdAtMs, drawnAtMs, hasRecipients });
  }

  override get label(): string {
    return writeAroundLabel(super.label, this.#aroundVehicleId, this.shape, this.#aroundOwner);
  }

  centerOn({ id, latitude, longitude, profile }: Vehicle): void {
    const center: { latitude: number; longitude: number } = this.shape;
    center.latitude = latitude;
    center.longitude = longitude;
    this.#aroundVehicleId = id;
    this.#aroundOwner = profile.owner;
  }
}
