import { test } from 'vitest';
import { expectSameAsTwins, FENCES, shuffledFleet } from '../../../test/contract/backlog-tracks.ts';
import { startDriver } from '../../../test/driver.ts';
import { seededRandom } from '../../../test/seeded-random.ts';
import { archiveAlerts } from '../../../topologies/archive.ts';
import { geofence, repair } from '../../../topologies/geofence.ts';

test.each([
  [11, { vehicles: 120, length: 40, rounds: 6 }],
  [12, { vehicles: 120, length: 90, rounds: 3 }],
  [13, { vehicles: 120, length: 40, rounds: 6 }],
  [3, { vehicles: 12, length: 500, rounds: 3 }],
])('any split and order of uploads gives the visits of the track in order (seed %i)', async (seed, size) => {
  const driver = await startDriver();
  const random = seededRandom(seed);
  await driver.post('/v1/fences', FENCES);
  const { rounds, last } = shuffledFleet(seed, size);
  for (const positions of rounds) {
    await driver.post('/v1/positions', positions);
    await driver.advance(4);
    // A restart falls wherever repair has got to after some requests.
    for (const worker of [geofence, repair, archiveAlerts]) {
      for (let left = 30 * random(); left > 0; left--) await driver.get('/v1/status');
      await driver.restart(worker);
    }
    if (random() < 0.7) await driver.settle();
  }
  await driver.settle();
  await driver.post('/v1/positions', last);
  await driver.advance();
  await expectSameAsTwins(driver);
});
