import { expect, onTestFailed, onTestFinished } from 'vitest';
import { auditChanges } from '../contract/dispatch-shop.ts';
import { eventually, prepareServer, startServer } from '../harness.ts';
import { connectKafkaUser } from '../kafka-user.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { followStream } from './follow-stream.ts';
import { SEED } from './seed.ts';
import { COURIER_FENCE, COURIERS, Traffic } from './traffic.ts';
import { truckFences } from './trucks.ts';

export const SESSION_SECONDS = 3;
const RECOVERY_LIMIT_MS = 180_000;
const LOG_TAIL_CHARACTERS = 3000;

export type FaultRun = Awaited<ReturnType<typeof startRun>>;

/** A deployment with traffic on it, for one test to disturb. `roles` has an entry for each process. */
export async function startRun(environment: Record<string, string> = {}, roles: string[] = ['']) {
  const receiver = await startWebhookReceiver();
  const processes = [];
  const closers = [];
  onTestFailed(() => {
    console.error(`FAULT_SEED=${SEED}`, ...processes.map(({ output }) => output.slice(-LOG_TAIL_CHARACTERS)));
  });
  onTestFinished(async () => {
    await Promise.all(closers.map((close) => close()));
    await Promise.all(processes.map((server) => server.kill()));
    // They share one deployment, whose topics can be deleted only once.
    await processes[0].remove();
    await receiver.stop();
  }, RECOVERY_LIMIT_MS);

  async function prepareProcess(ownRoles = '') {
    const server = await prepareServer({
      ...environment,
      ...receiver.variables,
      ...(ownRoles && { FENCELINE_ROLES: ownRoles }),
      ...(processes[0] && { FENCELINE_DATA: processes[0].environment.FENCELINE_DATA }),
      FENCELINE_KAFKA_SESSION_SECONDS: String(SESSION_SECONDS),
    });
    processes.push(server);
    return server;
  }
  for (const ownRoles of roles) await prepareProcess(ownRoles);
  await Promise.all(processes.map((server) => server.start()));

  const apis = processes.filter((_, index) => roles[index] === '' || roles[index].includes('api'));
  await apis[0].post('/v1/fences', [...truckFences(`${receiver.url}/hook`), COURIER_FENCE]);
  // kafkajs's own retry skips a broker that has answered, even if other partitions have since moved to it. It would
  // report their records as sent. So the traffic sends a failed batch again whole.
  const kafkaUser = environment.FENCELINE_KAFKA_BROKERS
    ? await connectKafkaUser(environment, { retry: { retries: 0 } })
    : undefined;
  const traffic = new Traffic(apis, kafkaUser);
  const streamStart = kafkaUser ? '0-0.0-0.0-0' : '0-0';
  const alertStream = followStream(apis, '/v1/alerts/stream', streamStart);
  const orderStream = followStream(apis, '/v1/orders/stream', '0');
  closers.push(alertStream.close, orderStream.close, () => traffic.abandon().then(kafkaUser?.close));

  const run = { api: apis[0], processes, prepareProcess, traffic, receiver, alertStream, orderStream };
  await expectFlow(run);
  return run;
}

/** Waits for new alerts, notifications and changes to orders. */
export async function expectFlow({ receiver, alertStream, orderStream }) {
  const counts = () => [receiver.requests.length, alertStream.items().length, orderStream.items().length];
  const before = counts();
  await eventually(() => {
    expect(counts().map((count, index) => count > before[index])).toEqual([true, true, true]);
    return true;
  }, RECOVERY_LIMIT_MS);
}

/** Ends the run, and holds it to every promise. The couriers go on reporting. */
export async function expectUndisturbed(run: FaultRun) {
  await expectFlow(run);
  await run.traffic.stop('trucks', 'orders');
  const [stored, expected] = await Promise.all([storedOn(run.api), undisturbedRun(run.traffic.batches)]);
  await expectNotified(run, expected.alerts);
  await expectAtLeastOnce(
    'streamed alerts',
    () => run.alertStream.items().filter(isOfTruck),
    expected.alerts,
  );
  await expectOrdersSound(run);
  // Before the positions are compared, which can hold up this process, and so its couriers, for seconds.
  const pause = `silent alerts, with the couriers' own longest pause at ${run.traffic.longestCourierPauseMs} ms`;
  expect(await run.api.all('/v1/alerts?type=silent'), pause).toEqual([]);
  expect(expected.positions).toHaveLength(run.traffic.batches.flat().length);
  for (const name of ['positions', 'alerts', 'visits']) expectSame(name, stored[name], expected[name]);
}

/** Shows that the timers were alive, and so that their keeping quiet meant something. */
export async function expectRealSilenceNoticed({ api, traffic }: FaultRun) {
  await traffic.stop('couriers');
  await eventually(async () => {
    expect((await api.all('/v1/alerts?type=silent')).map(({ vehicleId }) => vehicleId).sort()).toEqual(
      COURIERS,
    );
    return true;
  });
}

export async function undisturbedRun(batches) {
  const server = await startServer();
  try {
    await server.post('/v1/fences', truckFences());
    await server.post('/v1/positions', batches.slice(0, 4000).flat());
    for (const batch of batches.slice(4000)) await server.post('/v1/positions', batch);
    return await storedOn(server);
  } finally {
    await server.remove();
  }
}

export async function storedOn(api) {
  await eventually(() => api.settle(), RECOVERY_LIMIT_MS);
  const list = async (name) => (await api.all(`/v1/${name}`)).filter(isOfTruck);
  return {
    positions: await list('positions'),
    alerts: await list('alerts'),
    visits: (await list('visits')).map(withoutNow),
  };
}

/** A moving vehicle that has stopped reporting is in a gap that lasts until now. Its start and all before it must agree. */
function withoutNow(visit) {
  const [start, end] = visit.gaps?.at(-1).split('/') ?? [];
  if (visit.end !== null || !(Date.parse(end) > Date.now() - 60_000)) return visit;
  const beforeMs = Math.round(1000 * visit.unknownSeconds) - (Date.parse(end) - Date.parse(start));
  return { ...visit, gaps: visit.gaps.with(-1, `${start}/now`), unknownSeconds: beforeMs / 1000 };
}

/** Compares as sorted text, and shows a few of the differences: there may be thousands of items. */
export function expectSame(name: string, items, expectedItems) {
  const [texts, expectedTexts] = [items, expectedItems].map((some) => some.map(textOf));
  const without = (some, others) => {
    const known = new Set(others);
    return some.filter((text) => !known.has(text)).slice(0, 4);
  };
  expect(
    { count: texts.length, missing: without(expectedTexts, texts), extra: without(texts, expectedTexts) },
    name,
  ).toEqual({ count: expectedTexts.length, missing: [], extra: [] });
}

function expectNotified({ receiver }: FaultRun, alerts) {
  const wanted = alerts.filter(({ fenceId }) => fenceId === 'range');
  return expectAtLeastOnce('notifications', () => receiver.bodies('/hook'), wanted);
}

/** A repeat is allowed only if it says the same as the first. */
function expectAtLeastOnce(name: string, received, alerts) {
  return eventually(() => {
    expectSame(name, [...new Map(received().map((alert) => [textOf(alert), alert])).values()], alerts);
    return true;
  }, 90_000);
}

function expectOrdersSound({ api, traffic, orderStream }: FaultRun) {
  return eventually(async () => {
    const orders = await api.all('/v1/orders');
    // A stream tells of a gap when Kafka has lost records, even those that it had sent. The audit finds any that are missing.
    const published = auditChanges(orderStream.items().filter(({ orderId }) => orderId));
    const brief = ({ orderId, status, vehicleId, version }) => ({ orderId, status, vehicleId, version });
    expect(orders.map(({ orderId }) => orderId).sort()).toEqual(traffic.orderIds.toSorted());
    expectSame('orders', orders.map(brief), [...published.values()].map(brief));
    return true;
  }, 20_000);
}

const isOfTruck = ({ vehicleId }) => vehicleId?.startsWith('truck-');

/** `createdAt` is our clock's, and `message` is the webhook's own. */
function textOf({ createdAt, message, ...item }) {
  return JSON.stringify(Object.entries(item).sort());
}
