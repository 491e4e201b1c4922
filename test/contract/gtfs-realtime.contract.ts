import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { FEED_BYTES, FEED_POSITIONS } from '../fixtures/gtfs-feed.ts';
import { type Deploy, eventually } from '../harness.ts';
import { alertTypes, problemOf, startOwnServer, stored } from './source-rig.ts';

/** A feed that wants its key. `answer` is its body, or else its status. */
export async function startFeed(answer) {
  const feed = { answer, polls: 0, variables: {} };
  const server = createServer(({ headers }, response) => {
    feed.polls++;
    const given = headers['x-api-key'] === 'k 1' ? feed.answer : 401;
    if (typeof given === 'number') response.writeHead(given).end();
    else response.end(given);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  feed.variables = {
    FENCELINE_GTFS_REALTIME_URL: `http://127.0.0.1:${server.address().port}/feed?token=hush`,
    FENCELINE_GTFS_REALTIME_HEADER: 'x-api-key: k 1',
    FENCELINE_GTFS_REALTIME_SECONDS: '1',
  };
  return feed;
}

export function gtfsRealtimeContract(deploy: Deploy) {
  test('takes each vehicle once, through polls and a restart', async () => {
    const feed = await startFeed(FEED_BYTES);
    const server = await startOwnServer({ ...deploy(), ...feed.variables });
    await stored(server, 2);
    await server.restart();
    const { polls } = feed;
    await eventually(() => feed.polls > polls + 1);
    expect(await server.get('/metrics')).not.toContain('fenceline_positions_accepted_total');
    expect(await server.settle()).toMatchObject({ positions: 2, rejected: 0, problems: [] });
    const positions = await server.all('/v1/positions');
    expect(positions.toSorted((a, b) => a.latitude - b.latitude)).toMatchObject(FEED_POSITIONS);
  });

  test('a feed that is down does not hold up the moving fences of other vehicles', async () => {
    const server = await startOwnServer({ ...deploy(), ...(await startFeed(503)).variables });
    await server.post('/v1/fences', { id: 'near', around: { vehicles: ['truck'] }, radiusMeters: 500 });
    await server.settle();
    const at = (vehicleId, latitude, agoMs) => ({
      vehicleId,
      latitude,
      longitude: 9,
      timestamp: Date.now() - agoMs,
    });
    await server.post('/v1/positions', [at('truck', 47, 3000), at('van', 47, 2000), at('van', 47, 1000)]);
    await eventually(async () => (await server.all('/v1/alerts')).length > 0);
    expect(await alertTypes(server)).toEqual(['van enter']);
  });

  test('a feed that is down raises no silent, and a vehicle that stands unchanged in it does', async () => {
    const feed = await startFeed('<html>Sign in</html>');
    const server = await startOwnServer({ ...deploy(), ...feed.variables });
    expect(await eventually(() => problemOf(server, 'gtfs-realtime'))).toContain('not GTFS-realtime');
    const position = { latitude: 30.25, longitude: -97.75 };
    await server.post('/v1/fences', { vehicleId: 'bus', ...position, distance: 500, silentSeconds: 6 });
    await server.settle();
    const timestamp = Math.floor(Date.now() / 1000);
    const body = JSON.stringify({
      header: { gtfs_realtime_version: '2.0' },
      entity: [{ id: '1', vehicle: { vehicle: { id: 'bus' }, position, timestamp: String(timestamp) } }],
    });
    feed.answer = body;
    const { polls } = feed;
    await eventually(() => feed.polls > polls);
    feed.answer = 503;
    await stored(server, 1);
    await sleep(8000);
    expect(await problemOf(server, 'gtfs-realtime')).toBe('The feed answers HTTP 503.');
    expect(await alertTypes(server)).toEqual([]);

    feed.answer = body;
    await eventually(async () => (await alertTypes(server)).length > 0);
    expect(await alertTypes(server)).toEqual(['bus silent']);
    expect(await server.settle()).toMatchObject({ positions: 1, problems: [] });
    expect(server.output).not.toContain('hush');
  });
}
