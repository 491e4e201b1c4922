import { randomBytes } from 'node:crypto';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { startCluster } from '../servers/cluster.ts';
import { missingPrograms } from '../servers/missing-programs.ts';
import { skipLoudly } from '../servers/skip-loudly.ts';

const missing = missingPrograms();
if (missing.length > 0) skipLoudly('The fault tests on a cluster', `Install ${missing.join(', ')}.`);

export const canStartCluster = missing.length === 0;

/** Servers that the calling suite alone uses, and so may break. They are running again after each test. */
export function useOwnCluster() {
  const own = {
    deploy: () => ({ ...own.variables, FENCELINE_PREFIX: `fault-${randomBytes(6).toString('hex')}` }),
  };
  beforeAll(
    async () => void Object.assign(own, await startCluster({ heapMegabytes: 512, threeBrokers: true })),
  );
  afterEach(() => Promise.all([own.kafka.start(), own.redis.start(), own.elasticsearch.start()]));
  afterAll(() => own.remove?.());
  return own;
}
