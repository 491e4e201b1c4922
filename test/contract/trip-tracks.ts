import { expect } from 'vitest';
import { place } from '../scenario.ts';

/** Builds one vehicle's track along a line that runs east from the centre. Times are seconds from `startMs`. */
export class Track {
  readonly fixes = [];
  seconds = 0;
  meters = 0;
  readonly #startMs;
  readonly #vehicleId;

  constructor(startMs, vehicleId = 'van') {
    this.#startMs = startMs;
    this.#vehicleId = vehicleId;
  }

  /** One fix, this long after the last. */
  at(seconds, meters, fields = {}) {
    this.seconds += seconds;
    this.meters = meters;
    const timestamp = this.#startMs + 1000 * this.seconds;
    this.fixes.push({ vehicleId: this.#vehicleId, timestamp, ...place(meters), ...fields });
    return this;
  }

  park(seconds, fields = {}, every = 30) {
    if (this.fixes.length === 0) this.at(0, this.meters, fields);
    for (let left = seconds; left > 0; left -= every) this.at(every, this.meters, fields);
    return this;
  }

  /** At 10 m/s. */
  drive(meters, fields = {}, every = 30) {
    const step = 10 * every * Math.sign(meters);
    for (let left = Math.abs(meters); left > 0; left -= 10 * every)
      this.at(every, this.meters + step, fields);
    return this;
  }
}

/** Such as "trip 600-900 3000 m" and "stop 900- idle 60", in the order of their starts. */
export function briefLegs(legs, startMs) {
  const secondOf = (time) => (time === null ? '' : (Date.parse(time) - startMs) / 1000);
  return legs
    .toSorted((a, b) => Date.parse(a.start) - Date.parse(b.start))
    .map(({ start, end, from, distanceMeters, idleSeconds }) =>
      [
        from ? 'trip' : 'stop',
        `${secondOf(start)}-${secondOf(end)}`,
        distanceMeters >= 0 && `${distanceMeters} m`,
        idleSeconds && `idle ${idleSeconds}`,
      ]
        .filter(Boolean)
        .join(' '),
    );
}

/** Each `van-N` of `shuffledFleet` must have the trips and stops of its twin. */
export async function expectSameLegsAsTwins(client) {
  for (const path of ['/v1/trips', '/v1/stops']) {
    const legs = await client.all(path);
    const of = (name) =>
      legs
        .filter(({ vehicleId }) => vehicleId.startsWith(name))
        .map(({ id, vehicleId, ...rest }) => `${vehicleId.split('-')[1]} ${JSON.stringify(rest)}`)
        .sort();
    expect(of('twin').length).toBeGreaterThan(0);
    expect(of('van'), path).toEqual(of('twin'));
  }
}
