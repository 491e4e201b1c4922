import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { BullJobs } from '../../pipeline/runtime/cluster/bull-jobs.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { deleteRedisKeys } from '../cluster/delete-redis-keys.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { startRedis } from '../servers/redis.ts';
import { jobsContract } from './jobs.contract.ts';
import { silent } from './jobs-fixtures.ts';

const PATIENCE = { timeout: 60_000 };
const due = (id) => [{ id, dueAtMs: Date.now(), payload: '' }];
const open = (settings) => new BullJobs(settings as ClusterSettings, silent);

function sharedRedis() {
  const { FENCELINE_REDIS_URL: redisUrl, FENCELINE_PREFIX: prefix } = clusterEnvironment();
  const remove = () => deleteRedisKeys({ redisUrl, prefix });
  return { settings: { redisUrl, prefix }, open: () => open({ redisUrl, prefix }), remove };
}

describe.skipIf(!hasCluster)('jobs on BullMQ', () => {
  jobsContract(async () => sharedRedis());

  it('lets a job of a higher priority pass a backlog that the worker has begun', async () => {
    const redis = sharedRedis();
    const jobs = redis.open();
    onTestFinished(() => jobs.close().then(redis.remove));
    const backlog = Array.from({ length: 300 }, (_, number) => ({
      ...due(`bulk-${number}`)[0],
      priority: 1,
    }));
    await jobs.schedule('queue', backlog);
    const seen = [];
    await jobs.work('queue', 512, async ({ id }) => {
      if (seen.push(id) === 1) await jobs.schedule('queue', due('urgent'));
    });
    await vi.waitFor(() => expect(seen).toHaveLength(301), PATIENCE);
    expect(seen.indexOf('urgent')).toBeLessThan(150);
  });
});

describe.skipIf(!hasCluster)('jobs on BullMQ, through faults', () => {
  it('works on when Redis is absent at the start, restarted or emptied, and closes without it', async () => {
    const server = await startRedis();
    onTestFinished(() => server.remove());
    await server.stop();
    const jobs = open({ redisUrl: server.url, prefix: 'test' });
    const seen: string[] = [];
    await jobs.work('queue', 2, async (job) => void seen.push(job.id));
    const expectToRun = async (id) => {
      await vi.waitFor(() => jobs.schedule('queue', due(id)), PATIENCE);
      await vi.waitFor(() => expect(seen).toContain(id), PATIENCE);
    };

    await expect(jobs.schedule('queue', due('refused'))).rejects.toThrow();
    await server.start();
    await expectToRun('started');
    await server.kill();
    await expect(jobs.schedule('queue', due('refused'))).rejects.toThrow();
    await server.start();
    await expectToRun('restarted');
    const redis = new Redis(server.url);
    await redis.flushall();
    await redis.script('FLUSH');
    redis.disconnect();
    await expectToRun('emptied');
    await server.kill();
    await jobs.close();
  });

  it("takes up a killed worker's job", async () => {
    const fixture = sharedRedis();
    const jobs = fixture.open();
    onTestFinished(() => jobs.close().then(fixture.remove));
    const built = new URL('../../dist/pipeline/runtime/cluster/bull-jobs.js', import.meta.url);
    const script = `
      const { BullJobs } = await import(${JSON.stringify(built)});
      await new BullJobs(JSON.parse(process.env.SETTINGS), console)
        .work('queue', 1, () => new Promise(() => process.send('running')));`;
    const worker = spawn(process.execPath, ['--input-type=module', '--eval', script], {
      env: { SETTINGS: JSON.stringify(fixture.settings) },
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    onTestFinished(() => void worker.kill('SIGKILL'));
    await jobs.schedule('queue', due('orphan'));
    await once(worker, 'message');
    worker.kill('SIGKILL');

    const seen: string[] = [];
    await jobs.work('queue', 1, async (job) => void seen.push(job.id));
    await vi.waitFor(() => expect(seen).toEqual(['orphan']), PATIENCE);
  });
});
