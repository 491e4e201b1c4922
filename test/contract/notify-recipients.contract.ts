import { readFileSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { ADMIN } from '../../pipeline/access/access.ts';
import { cancelDelivery, retryDelivery } from '../../pipeline/notify/deliveries.ts';
import { sweep } from '../../pipeline/notify/sweep.ts';
import { packErasure } from '../../pipeline/stream/signals.ts';
import { clockedJobs } from '../clocked-jobs.ts';
import { alerts, DAY_MS, type OpenRuntime, openRig, PHONE } from './notify-rig.ts';

const MINUTE_MS = 60_000;

// The rows and jobs of three texts that waited for a retry when a format 1 server was stopped.
const FORMAT_1 = JSON.parse(
  readFileSync(new URL('../fixtures/format-1-deliveries.json', import.meta.url), 'utf8'),
);

/** Whom a delivery reaches when its fence is edited or deleted, or when it is cancelled. */
export function notifyRecipientsContract(open: OpenRuntime) {
  /** One alert has had its first attempt at each of these paths. A path that starts with "bad" answers `status`. */
  async function afterFirstAttempt(paths, status = 503) {
    const jobs = clockedJobs();
    const rig = await openRig(open, jobs);
    const hooksAt = (some) => some?.map((path) => ({ webhook: `${rig.hooks.url}/${path}` }));
    rig.hooks.answer = ({ path }) => ({ status: path.startsWith('/bad') ? status : 204 });
    await rig.editFence('yard', hooksAt(paths));
    const batch = rig.batchOf(alerts({}));
    await rig.handle(batch);
    await rig.start();
    await jobs.advance();
    rig.hooks.requests.length = 0;
    const [{ id }] = (await rig.records()).filter((record) => record.status !== 'delivered');
    return {
      ...rig,
      jobs,
      batch,
      hooksAt,
      /** Undefined deletes the fence. */
      setPaths: (some?) => rig.editFence('yard', hooksAt(some)),
      dialled: () => rig.hooks.requests.map(({ path }) => path.slice(1)).sort(),
      retry: () => retryDelivery(rig.context as never, ADMIN, id),
      cancel: () => cancelDelivery(rig.context as never, ADMIN, id),
    };
  }

  const DELETED = undefined;
  const EDITS = [
    ['mended', ['bad'], [['new']], ['new']],
    ['mended twice', ['bad'], [['bad-too'], ['new']], ['new']],
    ['mended, beside one that has been told', ['told', 'bad'], [['told', 'new']], ['new']],
    ['mended, and its fence deleted', ['bad'], [['new'], DELETED], ['new']],
    ['mended in a new fence of the same id', ['bad'], [DELETED, ['new']], ['new']],
    ['removed', ['bad'], [[]], []],
    ['removed, beside one that has been told', ['told', 'bad'], [['told']], []],
    ['removed, and its fence deleted', ['bad'], [[], DELETED], []],
    ['absent from a new fence that is deleted too', ['bad'], [DELETED, [], DELETED], []],
  ] as const;

  it.each(EDITS)('retries by itself when the recipient was %s', async (_name, paths, edits, expected) => {
    const { jobs, setPaths, dialled, records, handle, batch } = await afterFirstAttempt(paths);
    for (const edit of edits) await setPaths(edit);
    await jobs.advance(MINUTE_MS);
    await handle(batch);
    await jobs.advance(MINUTE_MS);
    expect(dialled()).toEqual(expected);
    expect(await records({ status: 'cancelled' })).toHaveLength(1 - expected.length);
    expect(await records()).toHaveLength(paths.length);
    expect(jobs.waiting.size).toBe(0);
  });

  it.each(EDITS)(
    'retries by hand, a week on, when the recipient was %s',
    async (_name, paths, edits, expected) => {
      const { jobs, editFences, hooksAt, dialled, retry, runtime } = await afterFirstAttempt(paths, 410);
      await editFences(...edits.map((edit) => ['yard', hooksAt(edit)]));
      await jobs.advance(7 * DAY_MS);
      await sweep(runtime, undefined, Date.now());
      if (expected.length === 0) await expect(retry()).rejects.toThrow('no longer has this recipient');
      else expect(await retry()).toMatchObject({ status: 'pending', to: expect.stringMatching(/new$/) });
      await jobs.advance();
      expect(dialled()).toEqual(expected);
      await sweep(runtime, undefined, Date.now());
      expect(await runtime.store.scan('former-destinations', { prefix: '', limit: 9 })).toEqual([]);
    },
  );

  it("forgets a deleted fence's destinations once its deliveries are erased", async () => {
    const { setPaths, runtime, handle, batchOf } = await afterFirstAttempt(['bad'], 410);
    await setPaths(DELETED);
    await handle(batchOf(packErasure({ vehicleId: 'bus' })));
    await sweep(runtime, undefined, Date.now() + 2 * DAY_MS);
    const rows = (table) => runtime.store.scan(table, { prefix: '', limit: 9 });
    expect(await rows('former-destinations')).toEqual([]);
    expect(await rows('delivery-index')).toMatchObject([{ key: 'indexed' }]);
  });

  it('tells one new recipient once, though it replaces two', async () => {
    const { jobs, setPaths, dialled, records } = await afterFirstAttempt(['bad-1', 'bad-2']);
    await setPaths(['new']);
    await jobs.advance(MINUTE_MS);
    expect(dialled()).toEqual(['new']);
    expect((await records()).map(({ status }) => status).sort()).toEqual(['cancelled', 'delivered']);
  });

  it('stops when the recipient no longer wants the type', async () => {
    const { jobs, editFence, hooks, dialled } = await afterFirstAttempt(['bad']);
    await editFence('yard', [{ webhook: `${hooks.url}/bad`, types: ['breach'] }]);
    await jobs.advance(MINUTE_MS);
    expect([dialled(), jobs.waiting.size]).toEqual([[], 0]);
  });

  it('waits for an edit that another process has made', async () => {
    const { jobs, context, setPaths, dialled } = await afterFirstAttempt(['bad']);
    context.syncCatalogue = () => setPaths(['new']);
    await jobs.advance(MINUTE_MS);
    expect(dialled()).toEqual(['new']);
  });

  it('makes no first attempt at a recipient that was mended while the alert was on its way', async () => {
    const { jobs, setPaths, dialled, handle, batchOf, cancel } = await afterFirstAttempt(['bad']);
    await cancel();
    const raised = batchOf(alerts({ type: 'enter', createdAtMs: Date.now() - 1000 }));
    await setPaths(['new']);
    await handle(raised);
    await jobs.advance();
    expect(dialled()).toEqual(['new']);
  });

  it("keeps to a new recipient's cap", async () => {
    const { jobs, editFence, handle, batchOf, twilio, records, context } = await afterFirstAttempt(['bad']);
    await handle(batchOf(alerts(...['a', 'b', 'c', 'd'].map((vehicleId) => ({ vehicleId })))));
    await editFence('yard', [{ sms: PHONE }]);
    await jobs.advance(MINUTE_MS);
    expect([twilio.texts.length, (await records({ status: 'held' })).length]).toEqual([3, 2]);
    expect(await context.metrics.metrics()).toContain('{channel="sms",outcome="held"} 2');
  });

  it('hurries a pending message by hand only if its recipient was mended', async () => {
    const { jobs, setPaths, dialled, retry } = await afterFirstAttempt(['bad'], 404);
    await retry();
    await jobs.advance();
    expect(dialled()).toEqual([]);
    await setPaths(['new']);
    expect((await retry()).attempts).toMatchObject([{ statusCode: 404, to: expect.stringMatching(/bad$/) }]);
    await jobs.advance();
    expect(dialled()).toEqual(['new']);
    await jobs.advance(MINUTE_MS);
    expect([dialled(), jobs.waiting.size]).toEqual([['new'], 0]);
  });

  it('makes no attempt after a cancel, until it is sent again', async () => {
    const { jobs, hooks, dialled, cancel, retry, records } = await afterFirstAttempt(['bad']);
    expect([(await cancel()).status, (await cancel()).status]).toEqual(['cancelled', 'cancelled']);
    await jobs.advance(MINUTE_MS);
    expect([dialled(), jobs.waiting.size]).toEqual([[], 0]);
    hooks.answer = () => ({ status: 204 });
    await retry();
    await jobs.advance();
    expect(await records()).toMatchObject([{ status: 'delivered', attemptCount: 2 }]);
    await expect(cancel()).rejects.toThrow('this one is delivered');
  });

  it.each([
    [204, 'delivered'],
    [503, 'cancelled'],
  ])('after a cancel during an attempt that gets HTTP %d, is %s', async (status, expected) => {
    const { jobs, hooks, cancel, records } = await afterFirstAttempt(['bad']);
    hooks.answer = () => cancel().then(() => ({ status }));
    await jobs.advance(MINUTE_MS);
    expect(await records()).toMatchObject([{ status: expected }]);
    expect(jobs.waiting.size).toBe(0);
  });

  it("keeps a deleted fence's last recipient for a delivery from format 1", async () => {
    const { runtime, context, records } = await openRig(open, clockedJobs());
    await runtime.store.write(FORMAT_1.rows);
    await sweep(runtime, undefined, FORMAT_1.jobs[0].dueAtMs + 7 * DAY_MS);
    const [{ id }] = await records({ fenceId: 'gone' });
    expect(await retryDelivery(context as never, ADMIN, id)).toMatchObject({ to: '+15125550104' });
  });

  it('sends what format 1 stored once each, to the present recipients, and keeps its tallies', async () => {
    const jobs = clockedJobs();
    const { runtime, editFence, start, twilio, handle, batchOf, records } = await openRig(open, jobs);
    vi.setSystemTime(FORMAT_1.jobs[0].dueAtMs);
    await runtime.store.write(FORMAT_1.rows);
    await jobs.schedule('deliveries', FORMAT_1.jobs);
    await editFence('yard', [{ sms: PHONE, cooldownSeconds: 600 }]);
    await editFence('mended', [{ sms: '+15125550103' }]);
    await start();
    // It gives the two breaches a second job each, in the urgent queue.
    await sweep(runtime, undefined, Date.now());
    await jobs.advance(1000);
    const told = () => twilio.texts.map(({ To, Body }) => `${To} ${Body.split(' on ')[0]}`).sort();
    expect(told()).toEqual([
      '+15125550100 bus left "yard"',
      '+15125550103 bus breached "mended"',
      '+15125550104 bus breached "gone"',
    ]);

    const vans = ['a', 'b', 'c'].map((vehicleId) => ({ vehicleId }));
    await handle(batchOf(alerts({}, ...vans, { fence: 'gone', type: 'silent' })));
    await jobs.advance();
    expect((await records({ status: 'held' })).map(({ reason }) => reason)).toEqual([
      'Within the cooldown of 600 s.',
      'The cap of 3 messages an hour for one recipient is reached.',
    ]);
    expect(told().at(-1)).toBe('+15125550104 bus has stopped reporting at "gone"');
  });
}
