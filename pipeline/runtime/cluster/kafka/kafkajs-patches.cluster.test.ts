import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { TestCluster } from '../../../../test/cluster/test-cluster.ts';
import { joinGroup, PATIENCE } from '../../../../test/contract/log-fixture.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { endOf } from '../../../stream/driver.ts';
import { beforeEachJoin } from './kafkajs-patches.ts';
import { PartitionReader } from './partition-reader.ts';

vi.mock('./kafkajs-patches.ts', { spy: true });

describe.skipIf(!hasCluster)('a batch in hand when its partition goes to a new member', () => {
  /** What the new member is given. The old one finishes its batches once it has heard of the change. */
  async function textsOfNewMember() {
    const cluster = new TestCluster({ partitions: 2 });
    cluster.settings.kafka.sessionTimeoutMs = 15_000;
    onTestFinished(() => cluster.remove());
    const pause = vi.spyOn(PartitionReader.prototype, 'pause');
    onTestFinished(() => pause.mockRestore());
    const { log } = await cluster.open();
    const appendToEach = (value) =>
      log.append([0, 1].map((partition) => ({ topic: 'telemetry', partition, value })));
    const old = await joinGroup(log, 'reader', 'telemetry', async (batch, signal) => {
      await vi.waitUntil(() => signal.aborted || pause.mock.calls.length > 0, PATIENCE);
      await sleep(100);
      return endOf(batch);
    });
    await appendToEach('in hand');
    await vi.waitFor(() => expect(old.records).toHaveLength(2), PATIENCE);
    const newcomer = await joinGroup(log, 'reader', 'telemetry');
    await vi.waitFor(() => expect(old.released).toHaveLength(1), PATIENCE);
    await appendToEach('later');
    await vi.waitFor(() => expect(newcomer.texts()).toContain('later'), PATIENCE);
    return newcomer.texts();
  }

  it('is handled twice by kafkajs as it comes', async () => {
    vi.mocked(beforeEachJoin).mockImplementation(() => {});
    onTestFinished(() => vi.mocked(beforeEachJoin).mockReset());
    expect(await textsOfNewMember()).toEqual(['in hand', 'later']);
  });

  it('is handled once with the patch', async () => {
    expect(await textsOfNewMember()).toEqual(['later']);
  });
});
