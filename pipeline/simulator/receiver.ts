import type { Position } from '../../schemas/position.ts';
import type { Driver } from './driver.ts';
import { coordinatesOf } from './ground.ts';
import type { Random } from './random.ts';

interface ReceiverModel {
  /** The standard deviation of its error, which is the same eastward and northward. */
  errorMeters: number;
  statesAccuracy: boolean;
}

/** Reflections and the satellites' places change slowly, so each fix has nearly the same error as the last. */
const ERROR_MEMORY_MS = 60_000;
/** Android's accuracy is the radius that holds 68% of fixes. That radius is this many standard deviations. */
const ACCURACY_PER_DEVIATION = 1.51;

/** Turns where a vehicle is into what its tracker reports. The error is a Gauss-Markov process. */
export class Receiver {
  readonly #vehicleId: string;
  readonly #model: ReceiverModel;
  readonly #random: Random;
  #east = 0;
  #north = 0;
  #timeMs = Number.NEGATIVE_INFINITY;

  constructor(vehicleId: string, model: ReceiverModel, random: Random) {
    this.#vehicleId = vehicleId;
    this.#model = model;
    this.#random = random;
  }

  /** `blur` multiplies the error, as tall buildings do. */
  fix(
    { spot, speedMps, heading }: Pick<Driver, 'spot' | 'speedMps' | 'heading'>,
    timeMs: number,
    blur = 1,
  ): Position {
    const kept = Math.exp((this.#timeMs - timeMs) / ERROR_MEMORY_MS);
    const fresh = Math.sqrt(1 - kept * kept);
    this.#timeMs = timeMs;
    this.#east = kept * this.#east + fresh * this.#random.normal();
    this.#north = kept * this.#north + fresh * this.#random.normal();
    const meters = this.#model.errorMeters * blur;
    const [longitude, latitude] = coordinatesOf([
      spot[0] + meters * this.#east,
      spot[1] + meters * this.#north,
    ]);
    const accuracy = meters * ACCURACY_PER_DEVIATION * this.#random.between(0.85, 1.15);
    return {
      vehicleId: this.#vehicleId,
      latitude,
      longitude,
      timestamp: new Date(timeMs).toISOString(),
      speed: Math.round(speedMps * 36 * this.#random.between(0.96, 1.04)) / 10,
      heading: Math.round(heading) % 360,
      accuracy: this.#model.statesAccuracy ? Math.round(accuracy) : undefined,
    };
  }
}
