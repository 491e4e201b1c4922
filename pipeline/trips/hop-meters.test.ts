import { expect, test } from 'vitest';
import { seededRandom } from '../../test/seeded-random.ts';
import { distanceMeters } from '../geo/distance.ts';
import { metersBetween } from './hop-meters.ts';

test('agrees with the exact distance to a millionth, at any latitude', () => {
  const random = seededRandom(1);
  for (let count = 0; count < 5000; count++) {
    const [latitude, longitude] = [179.8 * (random() - 0.5), 359 * (random() - 0.5)];
    const ends = [
      latitude,
      longitude,
      latitude + 0.2 * (random() - 0.5),
      longitude + 0.2 * (random() - 0.5),
    ] as const;
    expect(Math.abs(metersBetween(...ends) / distanceMeters(...ends) - 1)).toBeLessThan(1e-6);
  }
});
