import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { seeded } from './faults/seed.ts';
import { type Deploy, startServer } from './harness.ts';
import { MEMORY_CAP, ring } from './limits.contract.ts';

const BOROUGHS = new URL('../../shared/data/polygons/nyc_boroughs.geojson.gz', import.meta.url);
const QUEENS_VERTEX_COUNT = 27_058;

function largestPolygon() {
  if (!existsSync(BOROUGHS)) {
    return { type: 'MultiPolygon', coordinates: [ring(QUEENS_VERTEX_COUNT).coordinates] };
  }
  const { features } = JSON.parse(gunzipSync(readFileSync(BOROUGHS)));
  return features.find(({ properties }) => properties.BoroName === 'Queens').geometry;
}

/** By counting the edges that a ray crosses, one by one. */
function contains(rings, { longitude: x, latitude: y }) {
  let isInside = false;
  for (const points of rings) {
    for (let index = 1; index < points.length; index++) {
      const [[x1, y1], [x2, y2]] = [points[index - 1], points[index]];
      if (y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1)) isInside = !isInside;
    }
  }
  return isInside;
}

export function polygonContract(deploy: Deploy) {
  test('a polygon as large as Queens raises the right alerts and bounds searches, after a crash too', async () => {
    const server = await startServer({ ...deploy(), ...MEMORY_CAP });
    onTestFinished(() => server.remove());
    const geometry = largestPolygon();
    const rings = geometry.coordinates.flat();
    const vertices = rings.flat();
    expect(vertices).toHaveLength(QUEENS_VERTEX_COUNT);
    await server.post('/v1/fences', { id: 'large', geometry });
    await server.restart('SIGKILL');
    expect((await server.get('/v1/fences/large')).geometry).toEqual(geometry);

    const random = seeded('polygon');
    const nudged = (degrees) => degrees + 0.002 * (random.next() - 0.5);
    const positions = Array.from({ length: 500 }, (_, index) => {
      const [longitude, latitude] = random.pick(vertices).map(nudged);
      return { vehicleId: `van-${index}`, latitude, longitude };
    });
    await server.post('/v1/positions', positions);
    expect(await server.settle()).toMatchObject({ rejected: 0, problems: [] });
    const idsOf = (items) => items.map(({ vehicleId }) => vehicleId).sort();
    const inside = idsOf(positions.filter((position) => contains(rings, position)));
    expect(inside.length).toBeGreaterThan(100);
    for (const list of ['alerts', 'vehicles?inFence=large', 'positions?inFence=large']) {
      expect(idsOf(await server.all(`/v1/${list}`)), list).toEqual(inside);
    }
  });
}
