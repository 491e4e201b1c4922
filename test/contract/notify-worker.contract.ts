import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { Catalogue } from '../../pipeline/fences/catalogue.ts';
import { editCatalogue } from '../../pipeline/fences/edit-catalogue.ts';
import { enqueue } from '../../pipeline/notify/queue.ts';
import { changeRecord, selectRecords } from '../../pipeline/notify/records.ts';
import { sweep } from '../../pipeline/notify/sweep.ts';
import type { Runtime } from '../../pipeline/ports/runtime.ts';
import { AlertBlockWriter, AlertRow, packAlerts } from '../../pipeline/stream/blocks/alert-block.ts';
import { writeFenceLabel } from '../../pipeline/stream/blocks/fence-label.ts';
import { packErasure } from '../../pipeline/stream/signals.ts';
import type { DeliveryRecord } from '../../schemas/delivery.ts';
import { notify } from '../../topologies/notify.ts';
import { startTwilioReceiver } from '../receivers/twilio.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';

const PATIENCE = { timeout: 30_000 };
const DAY_MS = 24 * 3_600_000;
const PHONE = '+15125550100';

const fenceOf = (id, notify?) =>
  ({
    id,
    name: id,
    rule: 'watch',
    marginMeters: 0,
    notify,
    radiusMeters: 100,
    geometry: { type: 'Point', coordinates: [1, 1] },
  }) as never;

/** A block of exits from the fence "yard", a millisecond apart, but for what each row says. */
function alerts(...rows) {
  const writer = new AlertBlockWriter();
  const nowMs = Date.now();
  for (const [index, { fence = 'yard', ...fields }] of rows.entries()) {
    const usual = {
      type: 'exit',
      vehicleId: 'bus',
      timeMs: nowMs - rows.length + index,
      createdAtMs: nowMs,
      latitude: 1,
      longitude: 1,
    };
    writer.add(Object.assign(new AlertRow(), usual, { fenceLabel: writeFenceLabel(fenceOf(fence)) }, fields));
  }
  return packAlerts(writer.finish());
}

/** Drives the notify topology by hand, on a runtime's real store and jobs, to repeat batches and break writes. */
export function notifyWorkerContract(open: () => Promise<Pick<Runtime, 'store' | 'jobs' | 'close'>>) {
  let runtime;
  let hooks;
  let twilio;
  let context;
  let stop;
  let offset: number;

  const entryOf = (id, destinations?) =>
    ({ kind: 'fence', owner: '', id, value: destinations && fenceOf(id, destinations) }) as const;
  const setFence = (id, destinations?) => context.catalogue.apply(entryOf(id, destinations), offset++);
  const editFence = async (id, destinations?) => {
    // These tests fill the catalogue by hand, and need no log.
    const log = { append: async () => {}, partitionCount: () => 1 };
    await editCatalogue({ ...context, runtime: { ...context.runtime, log } }, [entryOf(id, destinations)]);
    setFence(id, destinations);
  };
  const batchOf = (...values) => ({
    partition: 0,
    records: values.map((value) => ({ offset: offset++, key: null, value, timeMs: Date.now() })),
  });
  const handle = (batch, changes = {}) => notify.handle(batch, { ...context, ...changes });
  const start = async () => {
    stop = await notify.alongside?.(context);
  };
  const records = async (selection = {}) => {
    const all: DeliveryRecord[] = [];
    for await (const some of selectRecords(runtime.store, selection)) all.push(...some);
    return all;
  };
  const settled = async () => {
    await vi.waitFor(async () => expect(await records({ status: 'pending' })).toEqual([]), PATIENCE);
    return records();
  };

  beforeEach(async () => {
    [runtime, hooks, twilio] = await Promise.all([open(), startWebhookReceiver(), startTwilioReceiver()]);
    const delivery = {
      twilio: twilio.settings,
      webhookAllow: [new URL(hooks.url).host],
      recipientCapPerHour: 3,
      ownerCapPerHour: 100,
    };
    context = {
      runtime,
      settings: { delivery, timeZone: 'UTC' },
      logger: pino({ level: 'silent' }),
      metrics: new Registry(),
      catalogue: new Catalogue(),
      syncCatalogue: async () => {},
    };
    offset = 0;
    stop = undefined;
    setFence('yard', [{ webhook: `${hooks.url}/yard` }]);
  });
  afterEach(async () => {
    await Promise.all([hooks.stop(), twilio.stop()]);
    await stop?.();
    await runtime.close();
  });

  it("sends a vehicle's news in order, and nothing else", async () => {
    await start();
    const old = Date.now() - DAY_MS - 60_000;
    const quiet = [
      { type: 'enter', initial: true },
      { reason: 'deleted' },
      { timeMs: old },
      { fence: 'other' },
    ];
    const aged = { timeMs: old - 1, createdAtMs: old };
    await handle(
      batchOf(alerts(...quiet, aged, { type: 'enter' }, { type: 'dwell' }, { type: 'exit', late: true })),
    );
    expect((await settled()).map(({ status }) => status)).toEqual([
      'held',
      'delivered',
      'delivered',
      'delivered',
    ]);
    expect(hooks.bodies('/yard').map(({ type, late }) => [type, late])).toEqual([
      ['enter', undefined],
      ['dwell', undefined],
      ['exit', true],
    ]);
  });

  it.each([
    ['write', 'before'],
    ['write', 'after'],
    ['schedule', 'before'],
    ['schedule', 'after'],
  ])('loses and doubles nothing if it dies at its %s, just %s', async (method, moment) => {
    setFence('yard', [{ sms: PHONE }]);
    await start();
    const port = method === 'write' ? 'store' : 'jobs';
    const crash = async (...parts) => {
      if (moment === 'after') await runtime[port][method](...parts);
      throw new Error('crash');
    };
    const dying = new Proxy(runtime[port], {
      get: (real, name) => (name === method ? crash : real[name].bind(real)),
    });
    const batch = batchOf(alerts({}, {}, {}, {}, {}));
    await expect(handle(batch, { runtime: { ...runtime, [port]: dying } })).rejects.toThrow('crash');
    await handle(batch);
    await settled();
    await handle(batch);
    expect((await settled()).map(({ status }) => status)).toEqual([
      'delivered',
      'delivered',
      'delivered',
      'held',
      'held',
    ]);
    expect(twilio.texts).toHaveLength(3);
  });

  it('keeps to a cap when several workers race for it', async () => {
    setFence('yard', [{ sms: PHONE }]);
    await start();
    const batches = ['a', 'b', 'c', 'd', 'e', 'f'].map((vehicleId) => batchOf(alerts({ vehicleId })));
    await Promise.all([...batches, ...batches].map((batch) => handle(batch)));
    expect(await settled()).toHaveLength(6);
    expect(twilio.texts).toHaveLength(3);
  });

  it('sends nothing for a job that comes again late', async () => {
    await handle(batchOf(alerts({})));
    const stale = await records();
    await start();
    await settled();
    await sleep(100);
    await enqueue(runtime.jobs, stale);
    await handle(batchOf(alerts({ type: 'enter' })));
    await settled();
    expect(hooks.bodies('/yard').map(({ type }) => type)).toEqual(['exit', 'enter']);
  });

  it('does not send again while the store cannot take the outcome', async () => {
    await handle(batchOf(alerts({})));
    const write = vi
      .spyOn(runtime.store, 'write')
      .mockRejectedValueOnce(new Error('down'))
      .mockRejectedValueOnce(new Error('down'));
    onTestFinished(() => write.mockRestore());
    await start();
    expect(await settled()).toMatchObject([{ status: 'delivered', attemptCount: 1 }]);
    expect(hooks.requests).toHaveLength(1);
  });

  it.each([
    ['deleted', undefined],
    ['left with no destinations', []],
  ])(
    'sends an alert whose fence was %s just after, while the worker was down',
    async (_name, destinations) => {
      const before = batchOf(alerts({ createdAtMs: Date.now() - 1 }));
      await editFence('yard', destinations);
      context.catalogue = new Catalogue();
      setFence('yard', destinations);
      await start();
      await handle(before);
      expect(await settled()).toMatchObject([{ status: 'delivered' }]);
    },
  );

  it('sends to a replaced destination only what was raised before the edit', async () => {
    await start();
    await editFence('yard', [{ webhook: `${hooks.url}/new` }]);
    await handle(batchOf(alerts({ type: 'enter', createdAtMs: Date.now() - 1000 }, { type: 'exit' })));
    await settled();
    expect(hooks.bodies('/yard').map(({ type }) => type)).toEqual(['enter']);
    expect(hooks.bodies('/new').map(({ type }) => type)).toEqual(['enter', 'exit']);
  });

  it('lets a message pass two thousand that wait for a hanging endpoint', async () => {
    hooks.answer = ({ path }) => (path === '/yard' ? 'hang' : { status: 204 });
    setFence('gate', [{ webhook: `${hooks.url}/gate` }]);
    await start();
    await handle(
      batchOf(alerts(...Array.from({ length: 2000 }, (_, index) => ({ vehicleId: `bus ${index}` })))),
    );
    await handle(batchOf(alerts({ fence: 'gate' })));
    await vi.waitFor(() => expect(hooks.bodies('/gate')).toHaveLength(1), PATIENCE);
    // No attempt has yet timed out, so the message did not wait for one.
    expect(hooks.bodies('/yard')).toHaveLength(16);
  });

  it('delivers a burst that is wider than its lane, once each', async () => {
    await start();
    await handle(
      batchOf(alerts(...Array.from({ length: 300 }, (_, index) => ({ vehicleId: `bus ${index}` })))),
    );
    await settled();
    expect(new Set(hooks.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(300);
    expect(hooks.requests).toHaveLength(300);
  });

  it('gives up after 24 hours, with the reason', async () => {
    hooks.answer = () => ({ status: 503 });
    await handle(batchOf(alerts({})));
    const [record] = await records();
    await runtime.store.write(
      changeRecord(record, { ...record, round: { ...record.round, startedAtMs: Date.now() - DAY_MS } }),
    );
    await start();
    expect(await settled()).toMatchObject([
      { status: 'failed', reason: expect.stringMatching(/503.*24 hours/) },
    ]);
  });

  it("erases a vehicle's records, and is not misled by reading it all again", async () => {
    await start();
    const acme = { owner: 'acme', tags: [] };
    const earlier = batchOf(
      alerts({ profile: acme }, { vehicleId: 'van', profile: acme }, { type: 'cross' }),
    );
    await handle(earlier);
    await settled();
    const later = batchOf(
      packErasure({ vehicleId: 'bus', owner: 'acme' }),
      alerts({ type: 'dwell', profile: acme }),
    );
    for (const batch of [later, earlier, later]) {
      await handle(batch);
      const kept = (await settled()).map(({ alert }) => `${alert.vehicleId} ${alert.type}`);
      expect(kept).toEqual(['van exit', 'bus cross', 'bus dwell']);
    }
    expect(hooks.requests).toHaveLength(4);
  });

  it('keeps records for ever, or else until retention ends and they are settled', async () => {
    hooks.answer = ({ body }) => ({ status: JSON.parse(body).vehicleId === 'bus' ? 204 : 503 });
    setFence('yard', [{ webhook: `${hooks.url}/yard`, cooldownSeconds: 1 }]);
    await start();
    await handle(batchOf(alerts({}, { vehicleId: 'van' })));
    await vi.waitFor(async () => expect(await records({ status: 'delivered' })).toHaveLength(1), PATIENCE);
    setFence('yard');
    await stop();
    for (const [retentionDays, days, left] of [
      [undefined, 400, 2],
      [7, 6, 2],
      [0.1, 0.5, 2],
      [7, 8, 1],
    ]) {
      await sweep(runtime, retentionDays, Date.now() + Number(days) * DAY_MS);
      expect(await records()).toHaveLength(Number(left));
    }
    const rows = (table) => runtime.store.scan(table, { prefix: '', limit: 100 });
    expect([await rows('delivery-tallies'), await rows('former-destinations')]).toEqual([[], []]);
    expect(JSON.stringify(await rows('delivery-index'))).not.toContain('bus');
  });
}
