import type { Spot } from './ground.ts';
import { type Link, townStreets } from './streets.ts';

export interface Trip {
  /** The junction to drive to. */
  to: number;
  /** How long to stand there afterwards. */
  waitSeconds: number;
  /** A factor on the usual speed of the traffic. */
  pace: number;
}

/** An endless series of trips. The first says where the vehicle starts, and how long it stands there. */
export type Itinerary = Iterator<Trip, never>;

const STEP_SECONDS = 2;
const ACCELERATION_MPS2 = 1.3;
const CRAWL_MPS = 2;
/** The share of its speed that a vehicle keeps in a right-angled turn. It keeps more in a gentler bend. */
const CORNER_SHARE = 0.45;
const LANE_METERS = 3;

/** Where a vehicle truly is, as it works through its itinerary. */
export class Driver {
  speedMps = 0;
  /** Degrees clockwise from north. */
  heading = 0;
  readonly #streets = townStreets();
  readonly #itinerary: Itinerary;
  #trip: Trip;
  #junction: number;
  /** Undefined while it stands at the junction. */
  #link: Link | undefined;
  #alongMeters = 0;
  #waitSeconds: number;
  #timeMs: number;

  constructor(itinerary: Itinerary, startMs: number) {
    this.#itinerary = itinerary;
    this.#trip = itinerary.next().value;
    this.#junction = this.#trip.to;
    this.#waitSeconds = this.#trip.waitSeconds;
    this.#timeMs = startMs;
  }

  get spot(): Spot {
    const [east, north] = this.#streets.spots[this.#junction];
    const radians = (this.heading * Math.PI) / 180;
    const [sine, cosine] = [Math.sin(radians), Math.cos(radians)];
    return [
      east + this.#alongMeters * sine + LANE_METERS * cosine,
      north + this.#alongMeters * cosine - LANE_METERS * sine,
    ];
  }

  standsAt(junction: number): boolean {
    return !this.#link && this.#junction === junction;
  }

  /** Replaces the current trip with this one. The itinerary continues afterwards. */
  divert(trip: Trip): void {
    this.#trip = trip;
    if (!this.#link) this.#driveOn();
  }

  advanceTo(timeMs: number): void {
    for (let left = (timeMs - this.#timeMs) / 1000; left > 0; ) {
      const seconds = Math.min(left, this.#link ? STEP_SECONDS : this.#waitSeconds);
      left -= seconds;
      if (this.#link) this.#drive(this.#link, seconds);
      else this.#wait(seconds);
    }
    this.#timeMs = timeMs;
  }

  #wait(seconds: number): void {
    this.#waitSeconds -= seconds;
    if (this.#waitSeconds <= 0) this.divert(this.#itinerary.next().value);
  }

  #drive(link: Link, seconds: number): void {
    const leftMeters = link.to === this.#trip.to ? link.meters - this.#alongMeters : Number.POSITIVE_INFINITY;
    const stoppableMps = Math.max(CRAWL_MPS, Math.sqrt(2 * ACCELERATION_MPS2 * leftMeters));
    const wantedMps = Math.min(link.speedMps * this.#trip.pace, stoppableMps);
    this.speedMps = Math.min(wantedMps, this.speedMps + ACCELERATION_MPS2 * seconds);
    this.#alongMeters += this.speedMps * seconds;
    while (this.#link && this.#alongMeters >= this.#link.meters) {
      this.#alongMeters -= this.#link.meters;
      this.#junction = this.#link.to;
      this.#driveOn();
    }
  }

  #driveOn(): void {
    if (this.#junction === this.#trip.to) {
      this.#link = undefined;
      this.#alongMeters = 0;
      this.speedMps = 0;
      this.#waitSeconds = this.#trip.waitSeconds;
      return;
    }
    this.#link = this.#streets.linkTowards(this.#junction, this.#trip.to);
    const [from, to] = [this.#streets.spots[this.#junction], this.#streets.spots[this.#link.to]];
    const heading = ((Math.atan2(to[0] - from[0], to[1] - from[1]) * 180) / Math.PI + 360) % 360;
    const straightness = Math.max(0, Math.cos(((heading - this.heading) * Math.PI) / 180));
    this.speedMps *= CORNER_SHARE + (1 - CORNER_SHARE) * straightness;
    this.heading = heading;
  }
}
