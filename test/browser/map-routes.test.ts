import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { MAP_LIMITS } from '../../schemas/map.ts';
import { STREETS_ORIGIN } from '../../schemas/streets.ts';
import { eventually, startServer } from '../harness.ts';
import { circleAt, HOME, ownerWithVan } from './browser.ts';

const AROUND_HOME = 'bbox=16,48,17,49';

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server?.remove());

const ownerNamed = (owner: string) => server.withKey({ role: 'owner', owner });

describe('the routes behind the map', () => {
  it('serves the page under a policy that lets in nothing inline or evaluated, and no host but the streets', async () => {
    const policy = (await fetch(`${server.url}/`)).headers.get('content-security-policy');
    expect(policy).toContain("default-src 'none'");
    expect(policy.replaceAll(STREETS_ORIGIN, '')).not.toMatch(/unsafe|https?:|\*/);
    for (const path of ['map', `map/vehicles?${AROUND_HOME}`, `map/fences?${AROUND_HOME}`]) {
      expect((await fetch(`${server.url}/v1/${path}`)).status).toBe(401);
    }
  });

  it("sends an owner's vehicles and fences in view, and nobody else's", async () => {
    const { client, vehicleId } = await ownerWithVan(server, 'ours');
    const other = await ownerWithVan(server, 'theirs');
    await client.post('/v1/fences', { id: 'ours', rule: 'keep-out', ...circleAt(HOME, 50) });
    await other.client.post('/v1/fences', { rule: 'keep-out', ...circleAt(HOME, 5000) });
    await server.settle();
    expect(await client.get(`/v1/map/vehicles?${AROUND_HOME}`)).toEqual({
      items: [[vehicleId, HOME.longitude, HOME.latitude, 90, 30, expect.any(Number)]],
      names: [[vehicleId, 'Blue van']],
      breaching: [vehicleId],
      isPartial: false,
    });
    expect((await client.get('/v1/map/vehicles?bbox=0,0,1,1')).items).toEqual([]);
    expect((await client.get(`/v1/map/fences?${AROUND_HOME}`)).items.map(({ id }) => id)).toEqual(['ours']);
    const { bounds } = await client.get('/v1/map');
    expect(bounds[3] - bounds[1]).toBeLessThan(0.001);
  });

  it('opens on a fleet across 180° the short way', async () => {
    const client = await ownerNamed('fiji');
    await client.post(
      '/v1/fences',
      [179, -179].map((longitude) => circleAt({ latitude: -17, longitude }, 10)),
    );
    const [west, , east] = (await client.get('/v1/map')).bounds;
    expect([west, east].map(Math.round)).toEqual([179, 181]);
    expect((await client.get('/v1/map/fences?bbox=178,-18,-178,-16')).items).toHaveLength(2);
  });

  it('sends the largest fences up to its limit, and again only when one changes', async () => {
    const client = await ownerNamed('many');
    const circles = Array.from({ length: MAP_LIMITS.fences + 5 }, (_, id) => ({
      id,
      ...circleAt(HOME, id + 1),
    }));
    await client.post('/v1/fences', circles);
    const ask = (stamp = 'none') =>
      client.get(`/v1/map/fences?bbox=16.369,48.199,16.371,48.201&stamp=${stamp}`);
    const first = await ask();
    expect([first.items.length, first.items.at(-1).id, first.isPartial]).toEqual([
      MAP_LIMITS.fences,
      '5',
      true,
    ]);
    expect((await ask(first.stamp)).items).toBeUndefined();
    await client.delete('/v1/fences/7');
    const second = await ask(first.stamp);
    expect(second.items.at(-1).id).toBe('4');
    await client.put('/v1/fences/8', circleAt(HOME, 9000));
    expect((await ask(second.stamp)).items[0].id).toBe('8');
  });

  it('leaves out the detail of a polygon that the view cannot show', async () => {
    const client = await ownerNamed('detail');
    const ring = Array.from({ length: 5001 }, (_, index) => {
      const angle = (2 * Math.PI * (index % 5000)) / 5000;
      return [16.5 + 0.01 * Math.cos(angle), 48.5 + 0.01 * Math.sin(angle)];
    });
    await client.post('/v1/fences', { geometry: { type: 'Polygon', coordinates: [ring] } });
    const ringIn = async (bbox) =>
      (await client.get(`/v1/map/fences?bbox=${bbox}`)).items[0].geometry.coordinates[0];
    const far = await ringIn('-180,-90,180,90');
    expect([far.length, far[3]]).toEqual([4, far[0]]);
    expect(await ringIn('16.49,48.49,16.51,48.51')).toHaveLength(5001);
  });

  it('keeps a breaching vehicle in a view that has too many', async () => {
    const crowd = Array.from({ length: MAP_LIMITS.vehicles + 500 }, (_, index) => ({
      vehicleId: `crowd-${index}`,
      latitude: 10 + index / 1e5,
      longitude: 10,
    }));
    await server.post('/v1/positions', crowd);
    await server.settle();
    const ask = () => server.get('/v1/map/vehicles?bbox=9,9,11,11');
    const sent = new Set((await ask()).items.map(([id]) => id));
    const leftOut = crowd.find(({ vehicleId }) => !sent.has(vehicleId));
    await server.post('/v1/fences', {
      rule: 'keep-out',
      vehicles: [leftOut.vehicleId],
      ...circleAt(leftOut, 50),
    });
    await eventually(async () => (await ask()).breaching.includes(leftOut.vehicleId));
    expect(await ask()).toMatchObject({ items: { length: MAP_LIMITS.vehicles }, isPartial: true });
  });
});

describe('POST /v1/fence-files', () => {
  const csv = (name: string, latitude: number) => `id,name,lat,lon,radius\n1,${name},${latitude},16,50\n`;

  it.each([
    ['nothing', '', 'the file is empty'],
    ['a KMZ file that is cut short', 'PK\x03\x04', 'damaged or cut short'],
    ['gzip that is cut short', gzipSync(csv('A', 48)).subarray(0, 20), 'cut short'],
    ['a gzip bomb', gzipSync(Buffer.alloc(40 * 2 ** 20)), 'unpacks to over 200 times its size'],
    [
      'gzip that unpacks too far',
      gzipSync(
        csv('A', 48) +
          Array.from({ length: 300_000 }, (_, id) => `${id},${'x'.repeat(120)},48,16,5\n`).join(''),
      ),
      'unpacks to over 32 MiB',
    ],
    ['another encoding', Buffer.from(csv('Café', 48), 'latin1'), '--encoding'],
    ['one bad row', `${csv('A', 48)}2,B,48,16,-5\n`, 'row 3'],
  ])('refuses %s, names the cause and saves nothing', async (_what, file, cause) => {
    const client = await ownerNamed('refused');
    expect((await client.request('POST', '/v1/fence-files', file)).body.detail).toContain(cause);
    expect(await client.all('/v1/fences')).toEqual([]);
  });

  it("replaces an unrelated fence of the same number only when told to, and never another owner's", async () => {
    const client = await ownerNamed('numbers');
    await client.post('/v1/fence-files?encoding=windows-1252', Buffer.from(csv('Café', 48), 'latin1'));
    await expect(client.post('/v1/fence-files', csv('Mill', 49))).rejects.toThrow(
      /Mill.* would replace .*Café/,
    );
    await client.post('/v1/fence-files?idPrefix=b-', csv('Mill', 49));
    await client.post('/v1/fence-files?replace=true', csv('Barn', 50));
    expect((await client.all('/v1/fences')).map(({ name }) => name)).toEqual(['Barn', 'Mill']);

    const viewer = await server.withKey({ role: 'viewer', owner: 'numbers' });
    expect((await viewer.request('POST', '/v1/fence-files', csv('A', 48))).status).toBe(403);
    const foreign = JSON.stringify({ owner: 'ours', ...circleAt(HOME, 5) });
    expect((await client.request('POST', '/v1/fence-files', foreign)).status).toBe(403);
  });
});
