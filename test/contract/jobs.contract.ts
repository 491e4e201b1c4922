import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import type { Job, Jobs } from '../../pipeline/ports/jobs.ts';

export interface JobsFixture {
  /** Each call opens the same saved jobs, as a restarted process would. */
  open(): Jobs & { close(): Promise<void> };
  remove(): Promise<void>;
}

const PATIENCE = { timeout: 30_000 };
const due = (id, dueAtMs = Date.now()): Job => ({ id, dueAtMs, payload: `for ${id}` });

export function jobsContract(createFixture: () => Promise<JobsFixture>) {
  let fixture: JobsFixture;
  let jobs: ReturnType<JobsFixture['open']>;
  let seen: Job[];
  const note = async (job: Job) => void seen.push(job);
  const untilSeen = (count) => vi.waitFor(() => expect(seen.length).toBeGreaterThanOrEqual(count), PATIENCE);

  beforeEach(async () => {
    fixture = await createFixture();
    jobs = fixture.open();
    seen = [];
  });
  afterEach(async () => {
    await jobs.close();
    await fixture.remove();
  });

  it('runs each job of its own queue once, whatever its id', async () => {
    const ids = ['meta', 'wait', '12', 'a:b', '{x}', '__proto__', '🚌'];
    await jobs.work('one', 3, note);
    await jobs.schedule('one-more', [due('other')]);
    await jobs.schedule(
      'one',
      ids.map((id) => due(id)),
    );
    await untilSeen(ids.length);
    await sleep(100);
    expect(seen.map((job) => [job.id, job.payload]).sort()).toEqual(
      ids.map((id) => [id, `for ${id}`]).sort(),
    );
  });

  it('runs no job early, and a sooner one ahead of a later one', async () => {
    await jobs.schedule('queue', [due('far', Date.now() + 3_600_000)]);
    await jobs.work('queue', 1, async (job) => note({ ...job, payload: String(Date.now() >= job.dueAtMs) }));
    await jobs.schedule('queue', [due('near', Date.now() + 200)]);
    await untilSeen(1);
    expect(seen).toMatchObject([{ id: 'near', payload: 'true' }]);
  });

  it('does not add a job that is waiting or running, and adds one that is done', async () => {
    await Promise.all([
      jobs.schedule('queue', [due('a'), due('a', 1)]),
      jobs.schedule('queue', [due('a', 2)]),
    ]);
    const stop = await jobs.work('queue', 4, async (job) => {
      await jobs.schedule('queue', [due('a')]);
      return note(job);
    });
    await untilSeen(1);
    await sleep(100);
    await stop();
    expect(seen).toHaveLength(1);
    await jobs.schedule('queue', [due('a')]);
    await jobs.work('queue', 4, note);
    await untilSeen(2);
  });

  it('runs a job again when it asks, and when it fails', async () => {
    const againAtMs = Date.now() + 100;
    await jobs.schedule('queue', [due('a')]);
    await jobs.work('queue', 2, async (job) => {
      seen.push(job);
      if (seen.length === 2) throw new Error('passing fault');
      return seen.length === 1 ? againAtMs : undefined;
    });
    await untilSeen(3);
    expect(seen[1]).toEqual(due('a', againAtMs));
  });

  it('runs as many at once as it may, and no more', async () => {
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    await jobs.schedule(
      'queue',
      Array.from({ length: 20 }, (_, index) => due(`job ${index}`)),
    );
    await jobs.work('queue', 5, (job) => note(job).then(() => released.then(() => undefined)));
    await untilSeen(5);
    await sleep(100);
    expect(seen).toHaveLength(5);
    release();
    await untilSeen(20);
    expect(new Set(seen.map((job) => job.id)).size).toBe(20);
  });

  it('lets a running job finish when it closes, and keeps the others for a restart', async () => {
    await jobs.schedule('queue', [due('first'), due('second', Date.now() + 50)]);
    let closed: Promise<void> | undefined;
    await jobs.work('queue', 1, async (job) => {
      closed = sleep(0).then(() => jobs.close());
      await sleep(100);
      return note(job);
    });
    await vi.waitFor(() => expect(closed).toBeDefined(), PATIENCE);
    await closed;
    expect(seen.map((job) => job.id)).toEqual(['first']);
    jobs = fixture.open();
    await jobs.work('queue', 1, note);
    await untilSeen(2);
    expect(seen.map((job) => job.id)).toEqual(['first', 'second']);
  });
}
