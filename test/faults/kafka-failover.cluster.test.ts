import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFailed, onTestFinished, vi } from 'vitest';
import { TestCluster } from '../cluster/test-cluster.ts';
import { joinGroup, PATIENCE, readAll, textOf } from '../contract/log-fixture.ts';
import { hasCluster } from '../servers/cluster-environment.ts';
import { startThreeKafkas } from '../servers/kafka.ts';
import { missingPrograms } from '../servers/missing-programs.ts';

const PARTITIONS = [0, 1, 2, 3, 4, 5];

describe.skipIf(!hasCluster || missingPrograms().length > 0)('the log on three brokers', () => {
  it('takes each record, once and in order, while brokers are killed, frozen and stopped', async () => {
    const { nodes, remove } = await startThreeKafkas();
    onTestFinished(remove);
    const brokers = nodes.map((node) => node.brokers);
    const cluster = new TestCluster({ kafka: { brokers }, partitions: PARTITIONS.length });
    onTestFinished(() => cluster.closeAll().then(() => cluster.emptyRedis()));
    onTestFailed(() => console.error(cluster.lines.join('')));
    const { log } = await cluster.open();
    // Kafka hashes these names to three different coordinators.
    const groups = ['a', 'b', 'c'];
    const members = await Promise.all(groups.map((group) => joinGroup(log, group, 'events')));
    const followed = [];
    const follower = await log.follow({
      topic: 'events',
      from: 'start',
      handle: ({ records }) => void followed.push(...records.map(textOf)),
    });

    const calls = [];
    const failures = new Set();
    const acknowledged = new Set();
    const timer = setInterval(() => {
      const values = PARTITIONS.map((partition) => `${calls.length} ${partition}`);
      const written = log.append(values.map((value, partition) => ({ topic: 'events', partition, value })));
      calls.push(
        written.then(
          () => values.map((value) => acknowledged.add(value)),
          (error) => failures.add(error.message),
        ),
      );
    }, 20);
    onTestFinished(() => clearInterval(timer));
    async function expectFlow() {
      const isNew = (
        (round) => (record) =>
          Number.parseInt(textOf(record), 10) > round
      )(calls.length);
      await vi.waitFor(
        () => {
          for (const { records } of members)
            expect(new Set(records.filter(isNew).map(({ partition }) => partition)).size).toBe(
              PARTITIONS.length,
            );
        },
        { ...PATIENCE, interval: 200 },
      );
    }
    const isWhole = () =>
      cluster.withAdmin(async (admin) => {
        const { topics } = await admin.fetchTopicMetadata();
        return topics.every(({ partitions }) => partitions.every(({ isr }) => isr.length === 3));
      });

    await expectFlow();
    for (const [node, ending] of [
      [nodes[0], 'kill'],
      [nodes[2], 'freeze'],
      [nodes[1], 'stop'],
    ]) {
      cluster.logger.info(`${ending} ${node.brokers}`);
      await node[ending]();
      await expectFlow();
      await node.kill();
      await node.start();
      while (!(await isWhole())) await sleep(200);
    }
    clearInterval(timer);
    await Promise.all(calls);
    expect([...failures]).toEqual([]);

    const stored = await readAll(log, 'events');
    for (const partition of PARTITIONS) {
      const isHere = (text) => acknowledged.has(text) && text.endsWith(` ${partition}`);
      expect(stored.map(textOf).filter(isHere)).toEqual([...acknowledged].filter(isHere));
    }
    await follower.catchUp();
    expect(followed.sort()).toEqual(stored.map(textOf).sort());
    for (const [index, group] of groups.entries()) {
      expect(await log.lag(group, 'events', PATIENCE.timeout)).toBe(0);
      expect(new Set(members[index].texts())).toEqual(new Set(followed));
    }
  });
});
