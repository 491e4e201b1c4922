import { expect, it, onTestFinished, vi } from 'vitest';
import { Catalogue } from '../../pipeline/fences/catalogue.ts';
import { enqueue } from '../../pipeline/notify/queue.ts';
import { sweep } from '../../pipeline/notify/sweep.ts';
import { packErasure } from '../../pipeline/stream/signals.ts';
import { clockedJobs } from '../clocked-jobs.ts';
import { alerts, DAY_MS, type OpenRuntime, openRig, PATIENCE, PHONE } from './notify-rig.ts';

/** Drives the notify topology by hand, to repeat batches, break writes and fill the queues. */
export function notifyWorkerContract(open: OpenRuntime) {
  it("sends a vehicle's news in order, and nothing else", async () => {
    const { hooks, batchOf, handle, start, settled } = await openRig(open);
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
    const { runtime, twilio, editFence, batchOf, handle, start, settled } = await openRig(open);
    await editFence('yard', [{ sms: PHONE }]);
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
    const { twilio, editFence, batchOf, handle, start, settled } = await openRig(open);
    await editFence('yard', [{ sms: PHONE }]);
    await start();
    const batches = ['a', 'b', 'c', 'd', 'e', 'f'].map((vehicleId) => batchOf(alerts({ vehicleId })));
    await Promise.all([...batches, ...batches].map((batch) => handle(batch)));
    expect(await settled()).toHaveLength(6);
    expect(twilio.texts).toHaveLength(3);
  });

  it('sends nothing for a job that comes again late', async () => {
    const jobs = clockedJobs();
    const { hooks, batchOf, handle, start, records } = await openRig(open, jobs);
    await handle(batchOf(alerts({})));
    const stale = await records();
    await start();
    await jobs.advance();
    await enqueue(jobs, stale);
    await jobs.advance();
    expect([hooks.requests.length, jobs.waiting.size]).toEqual([1, 0]);
  });

  it('does not send again while the store cannot take the outcome', async () => {
    const jobs = clockedJobs();
    const { runtime, hooks, batchOf, handle, start, records } = await openRig(open, jobs);
    await handle(batchOf(alerts({})));
    await sweep(runtime, undefined, Date.now());
    await start();
    vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'], now: Date.now() });
    const down = async () => {
      setImmediate(() => vi.advanceTimersByTime(500));
      throw new Error('down');
    };
    const write = vi.spyOn(runtime.store, 'write').mockImplementationOnce(down).mockImplementationOnce(down);
    onTestFinished(() => write.mockRestore());
    await jobs.advance();
    vi.useRealTimers();
    expect(await records()).toMatchObject([{ status: 'delivered', attemptCount: 1 }]);
    expect(hooks.requests).toHaveLength(1);
  });

  it('sends an alert whose fence was deleted just after, while the worker was down', async () => {
    const { context, editFence, batchOf, handle, start, settled } = await openRig(open);
    const before = batchOf(alerts({ createdAtMs: Date.now() - 1 }));
    await editFence('yard');
    context.catalogue = new Catalogue();
    await start();
    await handle(before);
    expect(await settled()).toMatchObject([{ status: 'delivered' }]);
  });

  it('lets a breach pass two thousand routine messages for the same endpoint and vehicle', async () => {
    const { hooks, batchOf, handle, start } = await openRig(open);
    hooks.answer = ({ body }) => (JSON.parse(body).type === 'exit' ? 'hang' : { status: 204 });
    await start();
    await handle(batchOf(alerts(...Array.from({ length: 2000 }, () => ({})))));
    await vi.waitFor(() => expect(hooks.requests).toHaveLength(1), PATIENCE);
    await handle(
      batchOf(alerts({ type: 'breach' }, { type: 'clear' }, { type: 'breach' }, { type: 'silent' })),
    );
    await vi.waitFor(() => expect(hooks.requests.length).toBeGreaterThanOrEqual(5), PATIENCE);
    expect(hooks.bodies('/yard').map(({ type }) => type)).toEqual([
      'exit',
      'breach',
      'clear',
      'breach',
      'silent',
    ]);
  });

  it("keeps routine messages from using up a receiver's own rate limit", async () => {
    const jobs = clockedJobs();
    const { hooks, batchOf, handle, start, records } = await openRig(open, jobs);
    let acceptedAtMs = 0;
    hooks.answer = () => {
      if (Date.now() < acceptedAtMs + 1000) return { status: 429, headers: { 'retry-after': '1' } };
      acceptedAtMs = Date.now();
      return { status: 204 };
    };
    await start();
    await handle(
      batchOf(alerts(...Array.from({ length: 30 }, (_, index) => ({ vehicleId: `van ${index}` })))),
    );
    await jobs.advance();
    await handle(batchOf(alerts({ type: 'breach' })));
    await jobs.advance();
    for (let step = 0; step < 8; step++) await jobs.advance(250);
    expect(await records({ vehicleId: 'bus' })).toMatchObject([{ status: 'delivered', attemptCount: 2 }]);
    for (let step = 0; step < 100 && jobs.waiting.size > 0; step++) await jobs.advance(15_000);
    expect(await records({ status: 'delivered' })).toHaveLength(31);
  });

  it('names a vehicle as its owner of the time does', async () => {
    const { hooks, register, batchOf, handle, start, settled } = await openRig(open);
    const [acme, rival] = ['acme', 'rival'].map((owner) => ({ owner, tags: [] }));
    register('bus', { owner: 'acme', name: "Acme's bus" });
    await handle(batchOf(alerts({ type: 'enter', profile: acme })));
    register('bus', { owner: 'rival', name: "Rival's bus" });
    await handle(batchOf(alerts({ type: 'dwell', profile: acme }, { profile: rival })));
    await start();
    await settled();
    expect(
      hooks
        .bodies('/yard')
        .map(({ message }) => message.split(' "')[0])
        .sort(),
    ).toEqual(["Acme's bus entered", "Rival's bus left", 'bus is lingering at']);
  });

  it('lets a message pass two thousand that wait for a hanging endpoint', async () => {
    const { hooks, editFence, batchOf, handle, start } = await openRig(open);
    hooks.answer = ({ path }) => (path === '/yard' ? 'hang' : { status: 204 });
    await editFence('gate', [{ webhook: `${hooks.url}/gate` }]);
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
    const { hooks, batchOf, handle, start, settled } = await openRig(open);
    await start();
    await handle(
      batchOf(alerts(...Array.from({ length: 300 }, (_, index) => ({ vehicleId: `bus ${index}` })))),
    );
    await settled();
    expect(new Set(hooks.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(300);
    expect(hooks.requests).toHaveLength(300);
  });

  it.each([503, 404, 401])(
    'retries HTTP %d for 24 hours, and then gives up with the reason',
    async (status) => {
      const jobs = clockedJobs();
      const { hooks, batchOf, handle, start, records } = await openRig(open, jobs);
      hooks.answer = () => ({ status });
      await handle(batchOf(alerts({})));
      await start();
      await jobs.advance();
      await jobs.advance(DAY_MS - 1000);
      expect(await records()).toMatchObject([{ status: 'pending', attemptCount: 2 }]);
      await jobs.advance(1000);
      expect(await records()).toMatchObject([
        { status: 'failed', reason: `The answer was HTTP ${status}. No retry is left within 24 hours.` },
      ]);
    },
  );

  it("erases a vehicle's records, and is not misled by reading it all again", async () => {
    const { hooks, batchOf, handle, start, settled } = await openRig(open);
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
    const { runtime, hooks, editFence, batchOf, handle, start, stop, records } = await openRig(open);
    hooks.answer = ({ body }) => ({ status: JSON.parse(body).vehicleId === 'bus' ? 204 : 503 });
    await editFence('yard', [{ webhook: `${hooks.url}/yard`, cooldownSeconds: 1 }]);
    await start();
    await handle(batchOf(alerts({}, { vehicleId: 'van' })));
    await vi.waitFor(async () => expect(await records({ status: 'delivered' })).toHaveLength(1), PATIENCE);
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
    expect(await rows('delivery-tallies')).toEqual([]);
    expect(JSON.stringify(await rows('delivery-index'))).not.toContain('bus');
  });
}
