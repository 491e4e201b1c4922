import fc from 'fast-check';
import { expect, it } from 'vitest';
import { distanceMeters } from './distance.ts';
import { wrapLongitude } from './ellipsoid.ts';
import { quarterAt, quartersOf, WORLD } from './quad.ts';
import { Ranking } from './ranking.ts';

const degrees = (limit) =>
  fc.oneof(
    fc.constantFrom(-limit, 0, limit),
    fc.integer({ min: -limit * 1e6, max: limit * 1e6 }).map((micro) => micro / 1e6),
  );
const point = fc.record({ latitude: degrees(90), longitude: degrees(180) });

it('never rules out a point that ties with the last of this page and of the one before', () => {
  const check = (center, other, anchor, scale) => {
    const from = {
      near: center,
      opposite: { latitude: -center.latitude, longitude: center.longitude + 180 },
    }[anchor];
    const latitude = from
      ? Math.max(-90, Math.min(90, from.latitude + other.latitude * scale))
      : other.latitude;
    const longitude = from ? wrapLongitude(from.longitude + other.longitude * scale) : other.longitude;
    const meters = distanceMeters(center.latitude, center.longitude, latitude, longitude);
    const ranking = new Ranking(center, meters, 1, { distanceMeters: meters, id: 'a' });
    expect(ranking.mayTake(latitude, longitude)).toBe(true);
    let quad = WORLD;
    for (; quad.level < 26; quad = quartersOf(quad)[quarterAt(quad, latitude, longitude)]) {
      if (ranking.leastMeters(quad) > meters) break;
    }
    expect(quad.level).toBe(26);
    let home = WORLD;
    for (let isInside = true; isInside && home.level < 26; ) {
      const quarter = quarterAt(home, center.latitude, center.longitude);
      isInside = quarter === quarterAt(home, latitude, longitude);
      home = quartersOf(home)[quarter];
      if (!isInside) expect(ranking.leastMetersBeyond(home)).toBeLessThanOrEqual(meters);
    }
  };
  const anchor = fc.constantFrom('near', 'opposite', 'anywhere');
  fc.assert(fc.property(point, point, anchor, fc.constantFrom(1e-8, 1e-5, 1e-3, 2e-3, 0.05), check), {
    seed: 1,
    numRuns: 5000,
  });
});
