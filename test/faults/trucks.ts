import { circle, place } from '../scenario.ts';
import { seeded } from './seed.ts';

export const TRUCK_COUNT = 24;
/** Early enough that a long run's clock stays in the past. */
const START_MS = Date.now() - 20 * 3_600_000;

/** Rules that positions alone decide, so that the same positions must give the same alerts at any pace. */
export function truckFences(webhook?: string) {
  const vehicles = Array.from({ length: TRUCK_COUNT }, (_, truck) => `truck-${truck}-tx`);
  const notify = webhook && [{ webhook }];
  return [
    circle({ id: 'depot', radiusMeters: 400, speedLimitKmh: 97, vehicles }),
    circle({ id: 'town', radiusMeters: 900, confirmSeconds: 2, vehicles }),
    circle({ id: 'range', radiusMeters: 1400, rule: 'keep-in', vehicles, notify }),
  ];
}

/** Gives a function that gives each truck's next position. They drive out of the depot and back. */
export function driveTrucks(startMs = START_MS, stepMs = 1000) {
  const random = seeded('trucks');
  const phases = Array.from({ length: TRUCK_COUNT }, () => random.next() * Math.PI);
  let step = 0;
  return () => {
    const timestamp = new Date(startMs + stepMs * step++).toISOString();
    return phases.map((phase, truck) => {
      // Steadily, because a position that jumps off its track is decided by the clock if a fault holds up the next.
      phases[truck] += random.between(0.07, 0.08);
      const meters = 1600 * Math.abs(Math.sin(phase));
      return {
        vehicleId: `truck-${truck}-tx`,
        ...place(meters, 15 * truck),
        timestamp,
        speed: Math.floor(random.between(0, 100)),
      };
    });
  };
}
