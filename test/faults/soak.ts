import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { CENTER, circle, place } from '../scenario.ts';
import { useOwnCluster } from './own-cluster.ts';
import { usageOf } from './process-usage.ts';
import { workingBytes } from './working-bytes.ts';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);
const cluster = process.env.SOAK_RUNTIME === 'cluster' ? useOwnCluster() : undefined;

const VEHICLE_COUNT = 200;
/** No multiple of the minutes, so that the samples fall all over the cycle of housekeeping. */
const SAMPLE_COUNT = 136;
/** How far the last quarter of the run may stand above the second: a factor, and then an amount. */
const ALLOWED_GROWTH = {
  residentMebibytes: [1.15, 24],
  heapMebibytes: [1.15, 8],
  handles: [1, 8],
  storeMebibytes: [1, 1],
  streamExcessMebibytes: [1, 1],
  // A large commit overshoots the 4 MiB at which these are reused. They are cut back at 8.
  writeAheadMebibytes: [1, 4],
};

test(`${MINUTES} minutes of steady work leave no growth`, { timeout: (MINUTES + 5) * 60_000 }, async () => {
  const receiver = await startWebhookReceiver();
  const server = await startServer({ ...cluster?.deploy(), ...receiver.variables });
  onTestFinished(() => Promise.all([server.remove(), receiver.stop()]));
  await server.post('/v1/fences', [
    circle({ id: 'depot', radiusMeters: 400, dwellSeconds: 5, silentSeconds: 4, speedLimitKmh: 90 }),
    circle({
      id: 'range',
      rule: 'keep-in',
      radiusMeters: 1500,
      notify: [{ webhook: `${receiver.url}/hook` }],
    }),
  ]);
  const outputAtStart = server.output;
  const endMs = Date.now() + MINUTES * 60_000;
  const repeat = async (pauseMs, turn) => {
    for (let count = 0; Date.now() < endMs; await sleep(pauseMs)) await turn(server, count++);
  };
  const samples = [];
  let sentCount = 0;
  await Promise.all([
    repeat(1000, async (_, count) => {
      sentCount += (await server.post('/v1/positions', fleetAt(count))).accepted;
    }),
    repeat(500, carryOrder),
    repeat(1000, edit),
    repeat(500, query),
    repeat(0, watchStreams),
    repeat((MINUTES * 60_000) / SAMPLE_COUNT, async () => samples.push(await sample(server))),
  ]);

  const status = await server.settle();
  const quarters = [0, 1, 2, 3].map((quarter) => levelsOf(samples, quarter));
  console.table(quarters);
  console.log(`${status.positions} positions, ${status.alerts} alerts, ${receiver.requests.length} webhooks`);
  expect(status).toMatchObject({ positions: sentCount, rejected: 0, problems: [] });
  expect(receiver.requests.length).toBeGreaterThan(0);
  for (const type of ['dwell', 'silent']) {
    expect((await server.get(`/v1/alerts?type=${type}&limit=1`)).items).toHaveLength(1);
  }
  expect.soft(server.output).toBe(outputAtStart);
  for (const [name, [factor, amount]] of Object.entries(ALLOWED_GROWTH)) {
    expect.soft(quarters[3][name], name).toBeLessThanOrEqual(quarters[1][name] * factor + amount);
  }
});

/** Each vehicle drives out and back every two minutes or so, and one in ten is out of reach at any time. */
function fleetAt(second: number) {
  return Array.from({ length: VEHICLE_COUNT }, (_, index) => ({
    vehicleId: `van-${index}`,
    ...place(1600 * Math.abs(Math.sin(index + second / 40)), index),
    speed: (index + second) % 100,
    attributes: { available: true },
  })).filter((_, index) => (index + Math.floor(second / 10)) % 10 !== 0);
}

async function carryOrder(server, count: number) {
  await server.post('/v1/orders', { orderId: `order-${count}`, ...CENTER });
  for (const { orderId, vehicleId } of await server.all('/v1/orders?status=assigned')) {
    await server.post(`/v1/orders/${orderId}/complete`, { vehicleId });
  }
}

async function edit(server, count: number) {
  await server.post('/v1/fences', circle({ id: `works-${count}`, radiusMeters: 50 + (count % 50) }));
  if (count >= 5) await server.delete(`/v1/fences/works-${count - 5}`);
  await server.put(`/v1/vehicles/van-${count % VEHICLE_COUNT}`, { tags: [`shift-${count % 3}`] });
}

function query(server, count: number) {
  const near = `near=${CENTER.latitude},${CENTER.longitude}&radiusMeters=500`;
  const from = `from=${new Date(Date.now() - 60_000).toISOString()}`;
  const paths = [
    `vehicles?${near}`,
    `positions?${near}&${from}`,
    `alerts?${from}`,
    `visits?fenceId=depot&${from}`,
    `reports/time-on-site?fenceId=depot&${from}`,
    'status',
  ];
  return server.get(`/v1/${paths[count % paths.length]}`);
}

async function watchStreams(server) {
  const streams = await Promise.all(['alerts', 'orders'].map((name) => server.stream(`/v1/${name}/stream`)));
  await sleep(2000);
  for (const stream of streams) stream.close();
}

async function sample(server) {
  const heapBytes = Number(/^nodejs_heap_size_used_bytes (\d+)/m.exec(await server.get('/metrics'))[1]);
  const { store, writeAhead, streamExcess } = await workingBytes(server.environment);
  return {
    ...usageOf(server),
    heapMebibytes: heapBytes / 2 ** 20,
    storeMebibytes: store / 2 ** 20,
    streamExcessMebibytes: streamExcess / 2 ** 20,
    writeAheadMebibytes: writeAhead / 2 ** 20,
  };
}

/** The median of each figure, which garbage that awaits collection hardly moves. */
function levelsOf(samples, quarter: number) {
  const some = samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4);
  const median = (name) => some.map((one) => one[name]).sort((a, b) => a - b)[some.length >> 1];
  return Object.fromEntries(
    Object.keys(ALLOWED_GROWTH).map((name) => [name, Number(median(name).toFixed(1))]),
  );
}
