import type { Catalogue } from '../fences/catalogue.ts';
import type { Geofencer } from '../geofence/geofencer.ts';
import { MAX_WAIT_MS } from '../geofence/track.ts';
import { unpackPositions } from '../stream/blocks/position-block.ts';
import { Comparer, IN_FLIGHT_MS } from './comparer.ts';
import { AroundFeed } from './feed/around-feed.ts';

/** Applies `around` fences in a replay. Their alerts join the geofencer's own. */
export class AroundReplay {
  readonly #feed: AroundFeed;
  readonly #comparer: Comparer;

  constructor(catalogue: Catalogue, geofencer: Geofencer) {
    this.#feed = new AroundFeed(catalogue, geofencer, 0);
    this.#comparer = new Comparer(catalogue, geofencer.alerts, 1);
    this.#comparer.edit(0, catalogue.version);
  }

  /** The ids of the fences that have passed pairs over. */
  get crowdedFenceIds(): string[] {
    return this.#comparer.matchers.flatMap(({ crowded }) => [...crowded].map(({ id }) => id));
  }

  /** The geofencer has taken the positions before this time. With `isLast`, it has taken them all. */
  advance(timeMs: number, isLast: boolean): void {
    const comparer = this.#comparer;
    for (const { value } of this.#feed.take())
      comparer.add(0, comparer.version, unpackPositions(value as Uint8Array));
    // A jump that proves real is told again, and must then still find its place.
    comparer.tick(0, { timeMs: isLast ? timeMs + IN_FLIGHT_MS : timeMs - MAX_WAIT_MS, upSinceMs: 0 });
    comparer.advance();
  }
}
