import { expect, test } from 'vitest';
import { Track } from '../../test/contract/trip-tracks.ts';
import { startDriver } from '../../test/driver.ts';

const MOVING = { speed: 36 };

test('a backlog raises moving once for each trip that has not raised it', async () => {
  const driver = await startDriver();
  const startMs = Date.now() - 3_000_000;
  const endsAt = new Date(startMs + 700_000).toISOString();
  await driver.post('/v1/fences', [
    { id: 'always', everywhere: true, movement: true },
    { id: 'night', everywhere: true, movement: true, endsAt },
  ]);
  async function send(fixes) {
    await driver.post('/v1/positions', fixes);
    await driver.advance(4);
    await driver.settle();
    await driver.advance();
    const alerts = await driver.all('/v1/alerts');
    return alerts
      .map(
        ({ type, fenceId, timestamp, late }) =>
          `${type} ${fenceId} ${(Date.parse(timestamp) - startMs) / 1000}${late ? ' late' : ''}`,
      )
      .sort();
  }
  const track = new Track(startMs).park(600, { speed: 0 });
  await send(track.fixes.splice(0));
  const backlog = track.drive(1500, MOVING).park(600, { speed: 0 }).drive(1500, MOVING).fixes.splice(0);
  expect(await send(track.park(30, { speed: 0 }).fixes.splice(0))).toEqual([]);
  const expected = ['moving always 1380 late', 'moving always 630 late', 'moving night 630 late'];
  expect(await send(backlog.filter((_, place) => place !== 2))).toEqual(expected);
  expect(await send(backlog)).toEqual(expected);
  // The second trip goes on.
  expect(await send(track.drive(900, MOVING).fixes)).toEqual(expected);
});
