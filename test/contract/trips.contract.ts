import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { circle, place } from '../scenario.ts';
import { shuffledFleet } from './backlog-tracks.ts';
import { briefLegs, expectSameLegsAsTwins, Track } from './trip-tracks.ts';

const DAY_MS = 86_400_000;
const [ON, OFF] = [true, false].map((ignition) => ({ attributes: { ignition } }));
const legsOf = async (client, query = '') => [
  ...(await client.all(`/v1/trips?${query}`)),
  ...(await client.all(`/v1/stops?${query}`)),
];

export function tripsContract(deploy: Deploy) {
  async function start(variables = {}) {
    const server = await startServer({ ...deploy(), ...variables });
    onTestFinished(() => server.remove());
    return server;
  }

  test('a day of a van is listed, searched and added up', async () => {
    const server = await start();
    // The first trip is cut in half by midnight in New York.
    const startMs = Date.parse('2026-06-01T23:47:30-04:00');
    const { latitude, longitude } = place(3000);
    const geometry = { type: 'Point', coordinates: [longitude, latitude] };
    await server.post('/v1/fences', [
      circle({ id: 'depot', radiusMeters: 200 }),
      circle({ id: 'shop', geometry, radiusMeters: 200 }),
      { id: 'fleet', everywhere: true, movement: true, idleSeconds: 120 },
    ]);
    await server.put('/v1/vehicles/van', { name: 'Blue van', tags: ['diesel'] });
    const track = new Track(startMs)
      .park(600, OFF)
      .drive(3000, ON)
      .park(180, ON)
      .park(720, OFF)
      .drive(1500, { speed: 36 });
    await server.post('/v1/positions', track.fixes);
    await server.settle();

    const legs = await legsOf(server);
    expect(briefLegs(legs, startMs)).toEqual([
      'stop 0-600',
      'trip 600-900 3000 m',
      'stop 900-1800 idle 210',
      'trip 1800- 1500 m',
    ]);
    expect(legs.slice(0, 2)).toMatchObject([
      {
        durationSeconds: 300,
        maxSpeed: 36,
        from: { fences: ['depot'] },
        to: { fences: ['shop'] },
        tags: ['diesel'],
      },
      { durationSeconds: null, to: null },
    ]);
    expect(legs[3].latitude).toBeCloseTo(latitude, 6);
    const startsOf = async (query) =>
      briefLegs(await legsOf(server, query), startMs).map((leg) => leg.split('-')[0]);
    expect(await startsOf('fenceId=depot')).toEqual(['stop 0', 'trip 600']);
    expect(await startsOf(`near=${latitude},${longitude}&radiusMeters=50`)).toEqual([
      'stop 900',
      'trip 1800',
    ]);
    expect(await startsOf('minSeconds=601&open=false&tag=diesel')).toEqual(['stop 900']);
    expect(await startsOf('from=2026-06-02T04:00:00Z&to=2026-06-02T04:01:00Z')).toEqual(['trip 600']);
    expect(await startsOf('vehicleId=bus&vehicleId=car')).toEqual([]);
    expect((await server.all('/v1/alerts?type=moving,idle')).map(({ type }) => type)).toEqual([
      'moving',
      'idle',
      'moving',
    ]);

    const report = `/v1/reports/driving?timeZone=America/New_York&to=${new Date(startMs + 1_800_000).toISOString()}`;
    const van = { vehicleId: 'van', vehicleName: 'Blue van', distanceMeters: 1500, drivingSeconds: 150 };
    expect(await server.all(report, 1)).toEqual([
      { ...van, day: '2026-06-01', trips: 1, stoppedSeconds: 600, idleSeconds: 0 },
      { ...van, day: '2026-06-02', trips: 0, stoppedSeconds: 900, idleSeconds: 210 },
    ]);
    expect((await server.get(`${report}&groupBy=vehicle`)).items).toMatchObject([
      { distanceMeters: 3000, trips: 1 },
    ]);
    expect(await server.get(`${report}&format=csv`)).toContain('van,Blue van,2026-06-02,1500,0,150,900,210');
    expect(await server.get('/v1/trips?format=csv')).toContain('shop');
  });

  test('the trip of a tracker that falls silent ends, even across a restart, and goes on if it was only out of reach', async () => {
    const server = await start({ FENCELINE_STOP_SECONDS: '2' });
    const startMs = Date.now() - 60_000;
    const track = new Track(startMs).at(0, 0).drive(300, { speed: 36 }, 1);
    await server.post('/v1/positions', track.fixes.splice(0));
    await server.settle();
    await server.restart();
    await eventually(async () => (await server.all('/v1/stops')).length === 1);
    await server.settle();
    expect(briefLegs(await legsOf(server), startMs)).toEqual(['trip 0-30 300 m', 'stop 30-']);
    await server.post('/v1/positions', track.at(20, 500, { speed: 36 }).fixes);
    await eventually(
      async () => briefLegs(await legsOf(server), startMs).join() === 'trip 0-50 500 m,stop 50-',
    );
  });

  test('each owner has the trips and stops of their own time, and can erase them', async () => {
    const server = await start();
    const [acme, rival] = await Promise.all(
      ['acme', 'rival'].map((owner) => server.withKey({ role: 'owner', owner })),
    );
    await server.put('/v1/vehicles/van', { owner: 'acme' });
    const startMs = Date.now() - 1_800_000;
    const track = new Track(startMs).park(600).drive(1500);
    await acme.post('/v1/positions', track.fixes.splice(0));
    await server.put('/v1/vehicles/van', { owner: 'rival' });
    const [late, ...rest] = track.drive(1500).park(900).fixes;
    await rival.post('/v1/positions', rest);
    await rival.post('/v1/positions', late);
    await server.settle();
    expect(briefLegs(await legsOf(acme), startMs)).toEqual(['stop 0-600', 'trip 600-750 1500 m']);
    const rivals = ['trip 780-900 1200 m', 'stop 900-'];
    expect(briefLegs(await legsOf(rival), startMs)).toEqual(rivals);
    expect((await acme.get('/v1/reports/driving?groupBy=vehicle')).items).toMatchObject([
      { distanceMeters: 1500 },
    ]);
    await acme.delete('/v1/vehicles/van');
    await server.settle();
    expect(briefLegs(await legsOf(server), startMs)).toEqual(rivals);
    await rival.delete('/v1/vehicles/van');
    await server.settle();
    expect(await legsOf(server)).toEqual([]);
  });

  test('retention ends the open stop of a vehicle that is gone, and then drops it', async () => {
    const server = await start();
    await server.post(
      '/v1/positions',
      new Track(Date.now() - 90 * DAY_MS).park(600).drive(1500).park(600).fixes,
    );
    await server.settle();
    expect(await legsOf(server)).toHaveLength(3);
    server.environment.FENCELINE_RETENTION_DAYS = '2';
    await server.restart();
    await eventually(async () => (await legsOf(server, 'open=true')).length === 0);
    await server.settle();
    await server.restart();
    await eventually(async () => (await legsOf(server)).length === 0);
  });

  test('backlogs give the trips and stops of the track in order', async () => {
    const server = await start();
    const { rounds, last } = shuffledFleet(5, { vehicles: 8, length: 80, rounds: 2 });
    for (const positions of [...rounds, last]) await server.post('/v1/positions', positions);
    await server.settle();
    await expectSameLegsAsTwins(server);
  });
}
