import { Random } from '../pipeline/simulator/random.ts';
import { LIMITS } from '../schemas/limits.ts';
import type { Fenceline } from './fenceline.ts';
import { REGION, startsIn, type Workload } from './workloads.ts';

const BATCH = 1000;
const TOWN = { latitude: 30.27, longitude: -97.74 };
const AREA = 'near=40.8,-74.2&radiusMeters=20000';
const WORLD = 'bbox=-180,-90,180,90';
const READS = [
  '/healthz',
  '/readyz',
  '/metrics',
  '/v1/status',
  '/v1/fences?limit=1000',
  `/v1/fences?${AREA}`,
  '/v1/fences/c1',
  '/v1/vehicles?limit=1000',
  `/v1/vehicles?${AREA}`,
  '/v1/vehicles/v1',
  '/v1/positions?limit=1000',
  '/v1/positions?inFence=c1',
  '/v1/positions?attr.none=1',
  '/v1/alerts?limit=1000&order=desc',
  '/v1/alerts?fenceId=c1',
  `/v1/visits?${AREA}`,
  '/v1/visits?open=true',
  '/v1/reports/time-on-site?groupBy=vehicle',
  '/v1/reports/time-on-site?format=csv&groupBy=fence',
  '/v1/rejected',
  '/v1/keys',
  '/v1/map',
  `/v1/map/fences?${WORLD}`,
  `/v1/map/vehicles?${WORLD}`,
];

/** Makes and times one call. The id is passed apart from the path, so a call has the same name on every store. */
export type TimeCall = (
  method: string,
  path: string,
  options?: { id?: string; body?: unknown; lastEventId?: string },
) => Promise<string>;

/**
 * Calls every route, in an order that gives each one data to work on. The webhook must fail in a way that leaves
 * its deliveries pending.
 */
export async function callEveryRoute(
  server: Fenceline,
  time: TimeCall,
  { fences }: Workload,
  webhook: string,
): Promise<void> {
  for (const path of READS) await time('GET', path);
  const points = startsIn(REGION, LIMITS.pointsPerSearch, new Random(6));
  await time('POST', '/v1/vehicles/nearest', { body: points });
  await reportFromDevices(time);
  await dispatchAndNotify(server, time, webhook);
  await edit(time, fences);
}

async function reportFromDevices(time: TimeCall): Promise<void> {
  for (const method of ['GET', 'POST']) {
    for (const app of ['osmand', 'traccar'])
      await time(method, `/v1/devices/${app}?id=phone&lat=40.7&lon=-74`);
  }
  const body = { _type: 'location', lat: 40.7, lon: -74, tst: Math.floor(Date.now() / 1000) };
  await time('POST', '/v1/devices/owntracks?u=ann&d=phone', { body });
}

async function dispatchAndNotify(server: Fenceline, time: TimeCall, webhook: string): Promise<void> {
  const geometry = { type: 'Point', coordinates: [TOWN.longitude, TOWN.latitude] };
  const town = { id: 'town', rule: 'keep-out', geometry, radiusMeters: 5000, notify: [{ webhook }] };
  await server.addFences([town]);
  const places = Array.from({ length: BATCH }, (_, number) => ({
    ...TOWN,
    latitude: 30.26 + number / 50_000,
  }));
  const couriers = places.map((place, number) => ({
    ...place,
    vehicleId: `k${number}`,
    attributes: { available: true },
  }));
  await time('POST', '/v1/positions', { body: couriers });
  await server.settle();
  const orders = places.map((place, number) => ({ ...place, orderId: `o${number}`, offerSeconds: 600 }));
  await time('POST', '/v1/orders', { body: orders });
  await server.settle();
  await time('GET', '/v1/orders?limit=1000');
  await time('GET', '/v1/orders/o1');
  for (const [id, action] of [
    ['o1', 'accept'],
    ['o1', 'complete'],
    ['o2', 'decline'],
    ['o3', 'cancel'],
  ]) {
    const { vehicleId } = await server.get<{ vehicleId: string }>(`/v1/orders/${id}`);
    await time('POST', `/v1/orders/{id}/${action}`, { id, body: { vehicleId } });
  }
  await time('GET', '/v1/orders/stream', { lastEventId: '0' });
  await time('GET', '/v1/alerts/stream', { lastEventId: '0-0' });

  await time('GET', '/v1/deliveries?limit=1000');
  const [failed] = (await server.get<{ items: { id: string; alertId: string }[] }>('/v1/deliveries?limit=1'))
    .items;
  await time('GET', '/v1/alerts/{id}/deliveries', { id: failed.alertId });
  await time('POST', '/v1/deliveries/{id}/cancel', { id: failed.id });
  await time('POST', '/v1/deliveries/{id}/retry', { id: failed.id });
  await time('POST', '/v1/notifications/test', { body: { webhook } });
}

async function edit(time: TimeCall, fences: Workload['fences']): Promise<void> {
  await time('PUT', '/v1/fences/c2', { body: fences[2] });
  await time('POST', '/v1/fences/c2/look-back', {
    body: { from: new Date(Date.now() - 60_000).toISOString() },
  });
  await time('POST', '/v1/fences', { body: fences.slice(0, BATCH) });
  await time('POST', '/v1/fence-files', { body: fences.slice(0, 10 * BATCH) });
  await time('PUT', '/v1/vehicles/v2', { body: { tags: ['red'] } });
  const vehicles = Array.from({ length: 10 * BATCH }, (_, number) => ({
    vehicleId: `v${number}`,
    tags: ['red'],
  }));
  await time('POST', '/v1/vehicles', { body: vehicles });
  const { id } = JSON.parse(await time('POST', '/v1/keys', { body: { role: 'admin' } }));
  await time('DELETE', '/v1/keys/{id}', { id });
  await time('DELETE', '/v1/fences/c3');
  await time('DELETE', '/v1/vehicles/v3');
}
