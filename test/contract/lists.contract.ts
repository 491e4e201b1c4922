import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { type Deploy, startServer, type TestServer } from '../harness.ts';

const START_MS = Date.parse('2026-05-04T10:00:00Z');
const VEHICLES = {
  van: { name: '=Van, "the big one"', tags: ['north', 'cold'], owner: 'acme' },
  'bike,2': { tags: ['north'], owner: 'acme' },
  truck: { name: 'Truck', tags: [], owner: 'acme' },
  rival: { name: 'Rival', tags: ['north'], owner: 'other' },
};
/** How long each stays in the yard. */
const MINUTES = { van: 30, 'bike,2': 1, truck: 10, rival: 20 };

const at = (vehicleId, minute, latitude) => ({
  vehicleId,
  timestamp: new Date(START_MS + minute * 60_000).toISOString(),
  latitude,
  longitude: 9.2,
});

/** The filters and the CSV that all lists share. */
export function listsContract(deploy: Deploy): void {
  let server: TestServer;
  let acme;
  const vehiclesIn = async (path) =>
    [...new Set((await acme.all(path)).map(({ vehicleId }) => vehicleId))].sort();
  const table = async (path) => parse(await acme.get(path), { columns: true });

  beforeAll(async () => {
    server = await startServer(deploy());
    acme = await server.withKey({ role: 'owner', owner: 'acme' });
    for (const [id, vehicle] of Object.entries(VEHICLES))
      await server.put(`/v1/vehicles/${encodeURIComponent(id)}`, vehicle);
    await server.put('/v1/fences/yard', {
      name: 'Yard',
      geometry: { type: 'Point', coordinates: [9.2, 47.1] },
      radiusMeters: 200,
    });
    for (const [id, minutes] of Object.entries(MINUTES)) {
      await server.post('/v1/positions', [at(id, -5, 47.11), at(id, 0, 47.1), at(id, minutes, 47.11)]);
      await server.post('/v1/positions', [at(id, minutes + 1, 47.11), at(id, 99, 999)]);
    }
    await server.settle();
  });
  afterAll(() => server?.remove());

  it.each(['positions', 'alerts', 'visits', 'rejected', 'reports/time-on-site'])(
    'lists %s by tag and for several vehicles, within one owner',
    async (list) => {
      expect(await vehiclesIn(`/v1/${list}?tag=north`)).toEqual(['bike,2', 'van']);
      expect(await vehiclesIn(`/v1/${list}?tag=north,cold`)).toEqual(['van']);
      expect(await vehiclesIn(`/v1/${list}?tag=south`)).toEqual([]);
      expect(await vehiclesIn(`/v1/${list}?vehicleId=bike,2`)).toEqual(['bike,2']);
      expect(
        await vehiclesIn(`/v1/${list}?vehicleId=van&vehicleId=truck&vehicleId=rival&vehicleId=van`),
      ).toEqual(['truck', 'van']);
    },
  );

  it('tells stopping from passing', async () => {
    expect(await vehiclesIn('/v1/visits?minSeconds=600')).toEqual(['truck', 'van']);
    expect(await vehiclesIn('/v1/visits?minSeconds=601')).toEqual(['van']);
    expect(await vehiclesIn('/v1/reports/time-on-site?minSeconds=601')).toEqual(['van']);
  });

  it('gives a list as CSV, with names that stay text', async () => {
    const rows = await table('/v1/visits?format=csv&tag=cold');
    expect(rows).toMatchObject([
      { vehicleId: 'van', vehicleName: `'${VEHICLES.van.name}`, fenceName: 'Yard', durationSeconds: '1800' },
    ]);
    expect((await table('/v1/alerts?format=csv&vehicleId=truck'))[0]).toMatchObject({
      type: 'enter',
      'center.latitude': '47.1',
    });
  });

  it.each(['positions', 'alerts', 'visits', 'rejected', 'vehicles', 'fences', 'orders', 'deliveries'])(
    'gives as many rows of %s as there are items',
    async (list) => {
      const { headers, body } = await server.request('GET', `/v1/${list}?format=csv`);
      expect(headers.get('content-disposition')).toContain(`${list}.csv`);
      expect(parse(body, { columns: true })).toHaveLength((await server.all(`/v1/${list}`, 100)).length);
    },
  );

  it('records who acknowledged an alert, and lists by it', async () => {
    const desk = await acme.withKey({ role: 'viewer' });
    const night = await server.withKey({ role: 'owner', owner: 'acme', name: 'Night shift' });
    const other = await server.withKey({ role: 'owner', owner: 'other' });
    const alerts = await acme.all('/v1/alerts');
    const taken = [alerts[1], alerts[2], alerts[5]].map(({ id }) => id);
    const path = `/v1/alerts/${taken[0]}/acknowledge`;
    expect((await desk.request('POST', path, {})).status).toBe(403);
    expect((await other.request('POST', path, {})).status).toBe(404);
    expect((await other.request('GET', `/v1/alerts/${taken[0]}`)).status).toBe(404);
    const first = await night.post(path, { note: 'Rang the driver' });
    expect(first).toEqual({
      ...alerts[1],
      acknowledgedAt: expect.any(String),
      acknowledgedBy: 'Night shift',
      note: 'Rang the driver',
    });
    expect([await server.post(path), await desk.get(`/v1/alerts/${taken[0]}`)]).toEqual([first, first]);
    expect((await server.request('POST', path, { note: 'Mine' })).status).toBe(409);
    for (const id of taken.slice(1))
      expect((await server.post(`/v1/alerts/${id}/acknowledge`)).acknowledgedBy).toBe('admin');

    const ids = async (client, query) => (await client.all(`/v1/alerts?${query}`, 1)).map(({ id }) => id);
    expect(await ids(desk, 'acknowledged=true')).toEqual(taken);
    expect(await ids(desk, 'acknowledged=true&order=desc')).toEqual(taken.toReversed());
    expect(await ids(desk, `acknowledged=true&from=${alerts[5].timestamp}`)).toEqual([taken[2]]);
    expect(await ids(desk, 'acknowledged=false')).toEqual(
      alerts.map(({ id }) => id).filter((id) => !taken.includes(id)),
    );
    expect(await ids(other, 'acknowledged=true')).toEqual([]);
  });

  it('acknowledges an alert straight from the stream, and forgets that when its vehicle is erased', async () => {
    const stream = await server.stream('/v1/alerts/stream?vehicleId=temporary');
    const track = [at('temporary', 0, 47.11), at('temporary', 5, 47.1)];
    await server.post('/v1/positions', track);
    await vi.waitFor(() => expect(stream.events).toHaveLength(1), { timeout: 60_000, interval: 2 });
    stream.close();
    const path = `/v1/alerts/${stream.events[0].data.id}`;
    expect((await server.post(`${path}/acknowledge`, { note: 'Private' })).note).toBe('Private');
    await server.delete('/v1/vehicles/temporary');
    await server.settle();
    await server.post('/v1/positions', track);
    await server.settle();
    expect(await server.get(path)).not.toHaveProperty('note');
  });

  it('puts more than a page into one CSV, and refuses paging and bad filters in plain words', async () => {
    const many = Array.from({ length: 10_050 }, (_, index) => at('truck', 100 + index / 60, 47.11));
    for (const part of [many.slice(0, 5000), many.slice(5000)]) await server.post('/v1/positions', part);
    await server.settle();
    expect(await table(`/v1/positions?format=csv&from=${many[0].timestamp}`)).toHaveLength(many.length);
    expect((await acme.request('GET', '/v1/positions?format=csv&limit=5')).body.detail).toContain(
      'leave out limit',
    );
    expect((await acme.request('GET', '/v1/positions?format=csv&from=soon')).status).toBe(400);
  });
}
