import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Fleet } from '../pipeline/simulator/fleet.ts';
import { TOWN_CENTER } from '../pipeline/simulator/ground.ts';
import { townFences } from '../pipeline/simulator/town-fences.ts';
import { ask } from '../test/elastic/open-history.ts';
import { eventually, startServer, type TestServer } from '../test/harness.ts';
import { readDemands, readObjects } from '../test/kibana/read-panels.ts';
import { clusterEnvironment, hasCluster } from '../test/servers/cluster-environment.ts';

const HOUR_MS = 3_600_000;
const REPORT_INTERVAL_MS = 30_000;

async function simulateDay(server: TestServer) {
  const fleet = new Fleet({ vehicles: 10, seed: 1, startMs: Date.now() - 23.5 * HOUR_MS });
  // Nobody leaves this one, so some visits are open wherever the day ends.
  const center = { type: 'Point', coordinates: [TOWN_CENTER.longitude, TOWN_CENTER.latitude] };
  await server.post('/v1/fences', [
    ...townFences(),
    { id: 'county', geometry: center, radiusMeters: 50_000 },
  ]);
  await server.post(
    '/v1/vehicles',
    fleet.registrations().map((vehicle) => ({ ...vehicle, owner: 'acme' })),
  );
  const report = async () => {
    const positions = fleet.report(Date.now(), REPORT_INTERVAL_MS, 100_000);
    const running = positions.map((it) => ({ ...it, attributes: { ...it.attributes, ignition: true } }));
    if (positions.length > 0) await server.post('/v1/positions', running);
    await server.settle();
  };
  await report();
  // Couriers must have been heard from lately, however long that took.
  await report();

  const served = fleet.newOrders(Date.now()).map((order) => ({ ...order, maxDistanceMeters: 50_000 }));
  const expiresAt = new Date(Date.now() + 2000).toISOString();
  const hopeless = { orderId: 'far', latitude: 1, longitude: 1, expiresAt };
  await server.post(
    '/v1/orders',
    [...served, hopeless].map((order) => ({ ...order, owner: 'acme' })),
  );
  await eventually(async () => {
    const statuses = (await server.all('/v1/orders')).map(({ status }) => status);
    return statuses.includes('assigned') && statuses.includes('expired');
  });
  await server.settle();
}

/** Whether every aggregation has a figure other than 0, in some bucket at least. */
function hasData(aggs, answer): boolean {
  return Object.entries(aggs ?? {}).every(([name, { aggs: inner }]) => {
    const { buckets, value, values } = answer[name];
    return buckets ? buckets.some((bucket) => hasData(inner, bucket)) : (value ?? values?.['50.0']) > 0;
  });
}

describe.skipIf(!hasCluster)('after a simulated day', () => {
  const environment = clusterEnvironment();
  const demands = readDemands(readObjects(environment.FENCELINE_PREFIX));
  let server: TestServer;
  beforeAll(async () => {
    server = await startServer(environment);
    await simulateDay(server);
  });
  afterAll(() => server?.remove());

  it.each(demands)('$name has data', async ({ index, timeField, filters, aggs, fields }) => {
    // The test server has no geo_shape type, so an outline can be read there but not searched.
    const isOutline = fields[0]?.[0] === 'outline';
    const lastDay = timeField ? [{ range: { [timeField]: { gte: 'now-24h', lte: 'now' } } }] : [];
    const query = { bool: { filter: [...lastDay, ...(isOutline ? [] : filters)] } };
    const { hits, aggregations } = await ask('POST', `/${index}/_search`, { size: 1, query, aggs });
    expect(hits.hits).toHaveLength(1);
    expect(hasData(aggs, aggregations), JSON.stringify(aggregations)).toBe(true);
    if (isOutline) expect(hits.hits[0]._source.outline.type).toBe('MultiPolygon');
  });
});
