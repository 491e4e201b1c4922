import { Driver, type Itinerary, type Trip } from './driver.ts';
import { metersBetween } from './ground.ts';
import type { Random } from './random.ts';
import { townStreets } from './streets.ts';
import { SITES, TETHER } from './town-fences.ts';

const JUNCTIONS_BETWEEN_STOPS = 4;
const DETOUR_CHANCE = 0.03;
const STRAY_PACE = 1.2;

let siteJunctions: number[] | undefined;

/** To and fro along a route, with a stop every few hundred metres and a detour now and then. */
export function* busItinerary(route: readonly number[], random: Random): Itinerary {
  const streets = townStreets();
  const out = route.filter((_, index) => index % JUNCTIONS_BETWEEN_STOPS === 0);
  const stops = [...out, ...out.slice(1, -1).reverse()];
  for (let index = Math.floor(random.between(0, stops.length)); ; index++) {
    const to = stops[index % stops.length];
    const isTerminus = index % (out.length - 1) === 0;
    yield { to, waitSeconds: random.between(8, 22) + (isTerminus ? 60 : 0), pace: random.between(0.8, 1) };
    if (random.chance(DETOUR_CHANCE)) {
      yield { to: random.pick(streets.around(streets.spots[to], 200, 450)), waitSeconds: 2, pace: 0.9 };
    }
  }
}

/** Drives to sites, where it parks for minutes, and to random junctions, where it stops briefly. */
export function* vanItinerary(random: Random): Itinerary {
  const streets = townStreets();
  siteJunctions ??= SITES.map(({ spot }) => streets.nearest(spot));
  for (let isAtSite = false; ; isAtSite = random.chance(0.6)) {
    yield {
      to: random.pick(isAtSite ? siteJunctions : streets.junctions),
      waitSeconds: isAtSite ? random.between(60, 420) : random.between(20, 90),
      pace: random.between(0.85, 1.15),
    };
  }
}

/** Drives from one random junction to another. Cars do this, and so do couriers who have no order. */
export function* errandItinerary(pace: number, random: Random): Itinerary {
  for (const { junctions } = townStreets(); ; ) {
    yield {
      to: random.pick(junctions),
      waitSeconds: random.between(10, 150),
      pace: pace * random.between(0.85, 1.2),
    };
  }
}

/** Waits at home, leaves its tether after `firstBreachSeconds`, and then leaves it again every few minutes. */
export function* strayItinerary(firstBreachSeconds: number, random: Random): Itinerary {
  const streets = townStreets();
  const home = { to: streets.nearest(TETHER.home), waitSeconds: 0, pace: 1 };
  const places = streets.around(TETHER.home, 2 * TETHER.radiusMeters, 4 * TETHER.radiusMeters);
  const outing = (): Trip => ({
    to: random.pick(places),
    waitSeconds: random.between(20, 60),
    pace: STRAY_PACE,
  });
  const first = outing();
  yield { ...home, waitSeconds: Math.max(0, firstBreachSeconds - secondsToBreach(home, first)) };
  for (let away = first; ; away = outing()) {
    yield away;
    yield { ...home, waitSeconds: random.between(60, 180) };
  }
}

function secondsToBreach(home: Trip, away: Trip): number {
  const rehearsal = new Driver([home, away].values() as Itinerary, 0);
  let seconds = 0;
  while (metersBetween(rehearsal.spot, TETHER.home) <= TETHER.radiusMeters)
    rehearsal.advanceTo(++seconds * 1000);
  return seconds;
}
