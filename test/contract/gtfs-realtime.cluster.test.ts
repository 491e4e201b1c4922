import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { FEED_BYTES } from '../fixtures/gtfs-feed.ts';
import { eventually } from '../harness.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { gtfsRealtimeContract, startFeed } from './gtfs-realtime.contract.ts';
import { problemOf, startOwnServer } from './source-rig.ts';

describe.skipIf(!hasCluster)('GTFS-realtime on a cluster', () => {
  gtfsRealtimeContract(clusterEnvironment);

  test('one process polls, and another takes over when it is killed', async () => {
    const [feed, standbyFeed] = [await startFeed(FEED_BYTES), await startFeed(500)];
    const variables = clusterEnvironment();
    const poller = await startOwnServer({ ...variables, ...feed.variables, FENCELINE_ROLES: 'ingest' });
    await eventually(() => feed.polls > 0);
    const standby = await startOwnServer({ ...variables, ...standbyFeed.variables });
    await sleep(12_000);
    expect(standbyFeed.polls).toBe(0);
    await poller.kill();
    await eventually(async () => (await problemOf(standby, 'gtfs-realtime'))?.includes('HTTP 500'));
  });
});
