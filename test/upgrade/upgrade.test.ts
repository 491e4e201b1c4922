import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, vi } from 'vitest';
import { embedded } from '../harness.ts';
import { hasRelease } from './release.ts';
import { upgradeContract } from './upgrade.contract.ts';

describe.skipIf(!hasRelease)('in one process', () => {
  upgradeContract(embedded, async ({ environment }) => {
    const format = () => readFileSync(join(environment.FENCELINE_DATA, 'format-version'), 'utf8');
    await vi.waitFor(() => expect(format()).toBe('2\n'), { timeout: 60_000, interval: 5 });
    // The storage thread takes about this long to start on the vehicles.
    await sleep(250);
  });
});
