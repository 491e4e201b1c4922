import { get } from 'node:http';
import { FencelineError } from '../pipeline/client/connection.ts';
import { Random } from '../pipeline/simulator/random.ts';
import { type Fenceline, KEY, positionLanes } from './fenceline.ts';
import { inParts } from './sockets.ts';
import { NEW_YORK, plainPosition, pointIn, Wanderers } from './tracks.ts';
import { blob, circleAt, startsIn } from './workloads.ts';

export const HEAVY = 'owner=heavy';
const FLEET = Array.from({ length: 1000 }, (_, vehicle) => `v${vehicle}`);
const CENTER = { latitude: 40.7, longitude: -74 };
const AWAY = { latitude: 41, longitude: -74 };

interface Scene {
  server: Fenceline;
  /** A receiver of webhooks. It never answers a path that starts with /hang. */
  receiverUrl: string;
  scale: number;
}

/** Each prepares what it needs, and gives the work during which the other owner is timed. */
export const HEAVY_OWNERS: Record<string, (scene: Scene) => Promise<() => Promise<unknown>>> = {
  '1,000 vehicles and 3,000 `keep-in` fences, saved 100 at a time until they are refused': async ({
    server,
  }) => {
    const fences = circles(3000).map((fence) => ({ ...fence, rule: 'keep-in' }));
    return async () => {
      await addFences(server, fences, 100).catch((error) => {
        if (!(error instanceof FencelineError && error.status === 413)) throw error;
      });
      await moveFleet(server, AWAY);
    };
  },

  '1,000 vehicles inside 3,000 `watch` fences':
    async ({ server }) =>
    async () => {
      await addFences(
        server,
        circles(3000).map((fence) => ({ ...fence, radiusMeters: 80_000 })),
      );
      await moveFleet(server, AWAY);
    },

  '200 polygons that each name 1,000 vehicles': async ({ server }) => {
    const random = new Random(1);
    const fences = startsIn(NEW_YORK, 200, random).map((center, id) => ({
      id: `p${id}`,
      geometry: blob(center, 0.01, 500, random),
      vehicles: FLEET,
    }));
    return () => addFences(server, fences).then(() => moveFleet(server, AWAY));
  },

  'Five webhook URLs that hang, on the same host': async ({ server, receiverUrl }) => {
    await addYard(
      server,
      [1, 2, 3, 4, 5].map((path) => `${receiverUrl}/hang/${path}`),
    );
    return () => moveFleet(server, AWAY);
  },

  'A burst of 10,000 deliveries': async ({ server, receiverUrl }) => {
    await addYard(
      server,
      Array.from({ length: 10 }, (_, path) => `${receiverUrl}/burst/${path}`),
    );
    return () => moveFleet(server, AWAY);
  },

  '`inFence` with a region of 100,000 vertices, among 10,000 fences': async ({ server }) => {
    await addFences(server, circles(10_000));
    await addFences(server, [{ id: 'region', geometry: blob(CENTER, 0.15, 99_999, new Random(2)) }]);
    return () => server.get(`/v1/fences?${HEAVY}&inFence=region&limit=1000`);
  },

  'An `attr.` search through a million positions': async ({ server, scale }) => {
    const random = new Random(3);
    const wanderers = new Wanderers(startsIn(NEW_YORK, FLEET.length, random), NEW_YORK, random);
    const fixes = Array.from({ length: 1000 * scale }, () => wanderers.round()).flat();
    await server.ingest(
      positionLanes(fixes, {
        shape: (fix) => ({ ...plainPosition(fix), attributes: { odometer: random.between(0, 1e6) } }),
      }),
    );
    return () => Promise.all([1, 2, 3].map(() => server.get(`/v1/positions?${HEAVY}&attr.odometer=-1`)));
  },

  '1,000 idle streams, during 20,000 alerts': async ({ server }) => {
    await addFences(
      server,
      circles(20).map((fence) => ({ ...fence, ...circleAt(fence.id, CENTER, 500) })),
    );
    const url = `${server.client.url}/v1/alerts/stream?${HEAVY}&type=speeding`;
    const open = (): Promise<unknown> =>
      new Promise((resolve) =>
        get(url, { headers: { authorization: `Bearer ${KEY}` } }, (stream) => resolve(stream.resume())),
      );
    for (const some of inParts(FLEET, 100)) await Promise.all(some.map(open));
    return () => moveFleet(server, AWAY);
  },
};

export async function addFleet(server: Fenceline): Promise<void> {
  for (const some of inParts(FLEET, 100))
    await Promise.all(
      some.map((id) => server.client.request('PUT', `/v1/vehicles/${id}`, { owner: 'heavy' })),
    );
  await moveFleet(server, CENTER);
  await server.settle();
}

function moveFleet(server: Fenceline, place: object): Promise<unknown> {
  return server.client.request(
    'POST',
    '/v1/positions',
    FLEET.map((vehicleId) => ({ vehicleId, ...place })),
  );
}

function circles(count: number): ReturnType<typeof circleAt>[] {
  const random = new Random(4);
  return Array.from({ length: count }, (_, id) => circleAt(`c${id}`, pointIn(NEW_YORK, random), 300));
}

async function addFences(server: Fenceline, fences: readonly object[], perRequest = 1000): Promise<void> {
  for (const some of inParts(fences, perRequest))
    await server.client.request('POST', `/v1/fences?${HEAVY}`, some);
}

async function addYard(server: Fenceline, webhooks: string[]): Promise<void> {
  await addFences(server, [
    { ...circleAt('yard', CENTER, 500), notify: webhooks.map((webhook) => ({ webhook })) },
  ]);
  await server.settle();
}
