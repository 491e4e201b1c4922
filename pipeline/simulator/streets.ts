import { metersBetween, type Spot } from './ground.ts';
import { townRoads } from './town-layout.ts';

/** The stretch from one junction to the next. */
export interface Link {
  to: number;
  meters: number;
  /** What the traffic usually does here, in metres a second. */
  speedMps: number;
}

const SPEEDS_MPS = { street: 8.5, avenue: 13 };

let streets: Streets | undefined;

export function townStreets(): Streets {
  streets ??= new Streets();
  return streets;
}

/** The road network. Junctions are numbered, and routes are worked out once for each destination. */
class Streets {
  readonly spots: Spot[] = [];
  readonly junctions: number[] = [];
  readonly #links: Link[][] = [];
  /** By destination, then by junction: which of the junction's links to take. */
  readonly #signposts: Uint8Array[] = [];

  constructor() {
    const numbers = new Map<string, number>();
    const junctionAt = (spot: Spot): number => {
      if (!numbers.has(spot.join())) {
        numbers.set(spot.join(), this.spots.length);
        this.junctions.push(this.spots.length);
        this.spots.push(spot);
        this.#links.push([]);
      }
      return numbers.get(spot.join()) as number;
    };
    for (const { kind, spots } of townRoads()) {
      for (let index = 1; index < spots.length; index++) {
        const [from, to] = [junctionAt(spots[index - 1]), junctionAt(spots[index])];
        const way = { meters: metersBetween(spots[index - 1], spots[index]), speedMps: SPEEDS_MPS[kind] };
        this.#links[from].push({ to, ...way });
        this.#links[to].push({ to: from, ...way });
      }
    }
  }

  nearest(spot: Spot): number {
    const meters = this.spots.map((other) => metersBetween(spot, other));
    return meters.indexOf(Math.min(...meters));
  }

  /** The junctions whose distance from a spot is in this range. */
  around(spot: Spot, leastMeters: number, mostMeters: number): number[] {
    return this.junctions.filter((junction) => {
      const meters = metersBetween(spot, this.spots[junction]);
      return meters >= leastMeters && meters <= mostMeters;
    });
  }

  /** The first link of the quickest way between two different junctions. */
  linkTowards(from: number, destination: number): Link {
    this.#signposts[destination] ??= this.#signpostsTo(destination);
    return this.#links[from][this.#signposts[destination][from]];
  }

  /** Every junction on the quickest way through the given ones. */
  route(waypoints: readonly number[]): number[] {
    const route = [waypoints[0]];
    for (const waypoint of waypoints) {
      for (let at = route[route.length - 1]; at !== waypoint; route.push(at)) {
        at = this.linkTowards(at, waypoint).to;
      }
    }
    return route;
  }

  /** The Bellman-Ford algorithm with a queue. The network is so small that this is quick without a heap. */
  #signpostsTo(destination: number): Uint8Array {
    const seconds = new Float64Array(this.spots.length).fill(Number.POSITIVE_INFINITY);
    const signposts = new Uint8Array(this.spots.length);
    const queue = new Set([destination]);
    seconds[destination] = 0;
    for (const junction of queue) {
      queue.delete(junction);
      for (const { to, meters, speedMps } of this.#links[junction]) {
        if (seconds[junction] + meters / speedMps >= seconds[to]) continue;
        seconds[to] = seconds[junction] + meters / speedMps;
        signposts[to] = this.#links[to].findIndex((back) => back.to === junction);
        queue.add(to);
      }
    }
    return signposts;
  }
}
