import { test } from 'vitest';
import { FENCES, shuffledFleet } from '../../test/contract/backlog-tracks.ts';
import { expectSameLegsAsTwins } from '../../test/contract/trip-tracks.ts';
import { startDriver } from '../../test/driver.ts';
import { seededRandom } from '../../test/seeded-random.ts';
import { archiveAlerts } from '../../topologies/archive.ts';
import { geofence, repair } from '../../topologies/geofence.ts';
import { DAY_MS } from '../text/day.ts';

/** Of three vehicles, one always tells of its ignition, one does so now and then, and one never. */
function withIgnition(fix, originMs) {
  const kind = Number(fix.vehicleId.split('-')[1]) % 3;
  const step = Math.floor((fix.timestamp - originMs) / 30_000);
  const tells = kind === 0 || (kind === 1 && step % 7 === 0);
  return tells ? { ...fix, attributes: { ignition: step % 23 < 14 } } : fix;
}

test.each([
  [21, 0, { vehicles: 60, length: 60, rounds: 5 }],
  // At these phases, a late word on the ignition holds into a stop that is otherwise stored rightly.
  [22, 4493, { vehicles: 15, length: 400, rounds: 3 }],
  [22, 4553, { vehicles: 15, length: 400, rounds: 3 }],
])(
  'any split and order of uploads gives the trips and stops of the track in order (seed %i, phase %i)',
  async (seed, phaseSeconds, size) => {
    const driver = await startDriver();
    const random = seededRandom(seed);
    await driver.post('/v1/fences', FENCES.slice(0, 2));
    const { rounds, last } = shuffledFleet(seed, size);
    const originMs = last[0].timestamp - 7 * DAY_MS - phaseSeconds * 1000;
    for (const positions of rounds) {
      await driver.post(
        '/v1/positions',
        positions.map((fix) => withIgnition(fix, originMs)),
      );
      // The longer wait lets silent vehicles be presumed to have stopped.
      await driver.advance(random() < 0.5 ? 4 : 1000);
      for (const worker of [geofence, repair, archiveAlerts]) {
        for (let left = 30 * random(); left > 0; left--) await driver.get('/v1/status');
        await driver.restart(worker);
      }
      if (random() < 0.7) await driver.settle();
    }
    // These come while the last repair is under way.
    await driver.post('/v1/positions', last);
    await driver.advance(4);
    await driver.settle();
    await driver.advance();
    await expectSameLegsAsTwins(driver);
  },
);
