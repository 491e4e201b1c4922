import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { brief, iso, place } from '../scenario.ts';

const page = readFileSync(new URL('../../docs/recipes.md', import.meta.url), 'utf8');
const RECIPES = [...page.matchAll(/```json\n(.*?)```/gs)].map(([, json]) => JSON.parse(json));

/** Second 0 is 19:00 in Chicago. */
const fix = (vehicleId, seconds, meters, more = {}, bearing = 90) => ({
  vehicleId,
  timestamp: iso(seconds),
  ...place(meters, bearing),
  ...more,
});
const steps = (count, make) => Array.from({ length: count }, (_, step) => make(step));
const drive = (vehicleId, fromSeconds, fromMeters) =>
  steps(10, (step) => fix(vehicleId, fromSeconds + 20 * step, fromMeters + 300 * step, { speed: 54 }));

/** By each recipe's name: the vehicles with their tags, their positions, and the alerts. */
const CASES = {
  'Speed limit': [
    { fast: [] },
    [100, 120, 125, 60].map((speed, step) => fix('fast', 60 * step, 1800 * step, { speed })),
    ['speeding@60'],
  ],
  'After hours': [
    { late: [] },
    [
      ...drive('late', -3600, 0),
      fix('late', -3000, 2700),
      fix('late', 3000, 2705),
      ...drive('late', 3600, 2700),
    ],
    ['moving@3620'],
  ],
  'Low battery': [
    { scooter: [] },
    [21, 19, 18, 90].map((battery, step) => fix('scooter', 60 * step, 0, { battery })),
    ['breach@60', 'clear@180 unmatched'],
  ],
  'Route 7': [
    { bus: [] },
    [
      fix('bus', 0, 500, { route: '9' }, 0),
      fix('bus', 120, 0, { route: '7' }),
      fix('bus', 240, 500, {}, 0),
      fix('bus', 360, 300),
    ],
    ['breach@240', 'clear@360'],
  ],
  SOS: [
    { walker: [] },
    [
      fix('walker', 0, 0, { alarm: 'lowBattery' }),
      fix('walker', 60, 0, { alarm: 'sos' }),
      fix('walker', 120, 0),
    ],
    ['alarm@60'],
  ],
  Idling: [
    { idler: [] },
    steps(15, (step) => fix('idler', 60 * step, step % 3, { speed: 0, ignition: true })),
    ['idle@600'],
  ],
  'Trailer 1': [
    { 'truck-1': [], 'trailer-1': [] },
    [fix('truck-1', 0, 0), fix('trailer-1', 10, 10), fix('trailer-1', 7200, 900)],
    ['breach@7200'],
  ],
  'Nearly there': [
    { ann: ['customer'], bike: ['courier'] },
    [fix('ann', 0, 0), fix('bike', 10, 500), fix('bike', 50, 250)],
    ['enter@50'],
  ],
  Bunching: [
    { a: ['route-7'], b: ['route-7'] },
    [fix('a', 0, 0), fix('b', 10, 400), fix('b', 30, 80), fix('b', 50, 400)],
    ['enter@30', 'exit@50'],
  ],
};

export function recipesContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer(deploy());
  });
  afterAll(() => server?.remove());

  // Each has an owner of its own, so that one that is everywhere does not see the others' vehicles.
  test.each(RECIPES)('$name', async (recipe) => {
    const [vehicles, positions, expected] = CASES[recipe.name];
    const owner = recipe.name.replace(/\W/g, '-');
    await server.post(
      '/v1/vehicles',
      Object.entries(vehicles).map(([vehicleId, tags]) => ({ vehicleId, tags, owner })),
    );
    const client = await server.withKey({ role: 'owner', owner });
    expect((await client.post('/v1/fences', recipe)).warnings).toBeUndefined();
    await client.post('/v1/positions', positions);
    await server.settle();
    await eventually(async () => (await client.all('/v1/alerts')).length >= expected.length);
    expect((await client.all('/v1/alerts')).map((alert) => brief({ ...alert, fenceId: 'f' }))).toEqual(
      expected,
    );
  });
}
