import type { Bounds } from '../../../schemas/map.ts';
import { type Box, widthDegrees } from '../../geo/box.ts';

/** Grows to hold boxes, going across 180° if that is narrower. */
export class Extent {
  readonly #plain: Bounds = [Infinity, 90, -Infinity, -90];
  readonly #across: Bounds = [Infinity, 90, -Infinity, -90];

  add(box: Box): void {
    grow(this.#plain, box, box.west);
    grow(this.#across, box, box.west < 0 ? box.west + 360 : box.west);
  }

  /** Undefined while it holds nothing. */
  get bounds(): Bounds | undefined {
    const [plain, across] = [this.#plain, this.#across];
    if (plain[0] === Infinity) return undefined;
    const [west, south, east, north] =
      across[0] < 180 && across[2] - across[0] < plain[2] - plain[0] ? across : plain;
    return [west, south, Math.min(east, west + 360), north];
  }
}

function grow(bounds: Bounds, box: Box, west: number): void {
  bounds[0] = Math.min(bounds[0], west);
  bounds[1] = Math.min(bounds[1], box.south);
  bounds[2] = Math.max(bounds[2], west + widthDegrees(box));
  bounds[3] = Math.max(bounds[3], box.north);
}
