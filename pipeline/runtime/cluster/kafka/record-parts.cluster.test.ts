import { createHash, randomBytes } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { TestCluster } from '../../../../test/cluster/test-cluster.ts';
import { joinGroup, PATIENCE, readAll } from '../../../../test/contract/log-fixture.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { Brokers } from './brokers.ts';
import { Fetcher } from './fetcher.ts';

const MB = 1_000_000;
const digest = (value) => createHash('md5').update(value).digest('hex');
const digests = (records) => records.flatMap(({ value }) => (value ? digest(value) : []));

describe.skipIf(!hasCluster)('records that are larger than Kafka takes', () => {
  let cluster: TestCluster;
  beforeEach(() => {
    cluster = new TestCluster({ partitions: 1 });
  });
  afterEach(() => cluster.remove());

  it("are whole for a reader that starts among the parts of two writers' records", async () => {
    const logs = [(await cluster.open()).log, (await cluster.open()).log];
    const values = logs.map(() =>
      [3.5 * MB, 10, MB - 23, MB - 22, 2 * MB].map((length) => randomBytes(length)),
    );
    await Promise.all(
      logs.flatMap((log, at) => values[at].map((value) => log.append([{ topic: 'tracks', value }]))),
    );
    const all = await readAll(logs[0], 'tracks');
    expect(all.map(({ offset }) => offset)).toEqual([...all.keys()]);
    for (const own of values.map((some) => some.map(digest)))
      expect(digests(all).filter((each) => own.includes(each))).toEqual(own);
    for (const from of [2, 5, all.length - 1])
      expect(digests(await readAll(logs[0], 'tracks', [from]))).toEqual(digests(all.slice(from)));
  });

  it("keep within a topic's own lower limit", async () => {
    const configEntries = [{ name: 'max.message.bytes', value: '100000' }];
    const topics = [{ topic: `${cluster.settings.prefix}.positions`, numPartitions: 1, configEntries }];
    await cluster.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    const { log } = await cluster.open();
    const values = ['é'.repeat(200_000), randomBytes(2 * MB)];
    await log.append(values.map((value) => ({ topic: 'positions', value })));
    expect(digests(await readAll(log, 'positions'))).toEqual(values.map(digest));
  });

  it('are reported, and block nothing, if their first parts have expired', async () => {
    const { log } = await cluster.open();
    await log.append([randomBytes(2.5 * MB), 'after'].map((value) => ({ topic: 'tracks', value })));
    const partitions = [{ partition: 0, offset: '1' }];
    await cluster.withAdmin((admin) => admin.deleteTopicRecords({ topic: log.nameOf('tracks'), partitions }));
    const member = await joinGroup(log, 'reader', 'tracks');
    expect(await log.lag('reader', 'tracks', PATIENCE.timeout)).toBe(0);
    expect([member.texts(), member.gaps]).toEqual([[null, 'after'], [[0, 2, 3]]]);
  });

  it('cannot be read from the parts alone, which a dead writer leaves in a compacted topic', async () => {
    const { log } = await cluster.open();
    await log.append([{ topic: 'changelog', key: 'rows:large/1', value: 'van-7 '.repeat(MB / 2) }]);
    const topic = log.nameOf('changelog');
    const brokers = new Brokers(cluster.settings, [topic], cluster.logger);
    const fetcher = new Fetcher(brokers, topic);
    onTestFinished(() => [fetcher, brokers].forEach((each) => void each.close()));
    await brokers.refresh();
    const [end] = await brokers.edgeOffsets(topic, 'end');
    const keysThatTell = [];
    for (let offset = 0; offset < end; offset++) {
      const { key, value } = await fetcher.fetchOne(0, offset);
      if (value?.includes('van-7')) keysThatTell.push(String(key));
    }
    expect([end >= 4, keysThatTell]).toEqual([true, ['rows:large/1']]);
  });

  it('leave no parts in a compacted topic once another process has replaced them', async () => {
    const [first, second] = [(await cluster.open()).log, (await cluster.open()).log];
    const values = [randomBytes(2.5 * MB), randomBytes(1.5 * MB)];
    await first.append([{ topic: 'catalogue', key: 'large', value: values[0] }]);
    await readAll(second, 'catalogue');
    await second.append([{ topic: 'catalogue', key: 'large', value: values[1] }]);

    const topic = first.nameOf('catalogue');
    const brokers = new Brokers(cluster.settings, [topic], cluster.logger);
    const fetcher = new Fetcher(brokers, topic);
    onTestFinished(() => [fetcher, brokers].forEach((each) => void each.close()));
    await brokers.refresh();
    await vi.waitFor(async () => {
      const compacted = new Map();
      const [end] = await brokers.edgeOffsets(topic, 'end');
      for (let offset = 0; offset < end; offset++) {
        const { key, value } = await fetcher.fetchOne(0, offset);
        compacted.set(String(key), value?.length ?? 0);
      }
      expect([...compacted.values()].reduce((sum, length) => sum + length)).toBe(values[1].length);
    }, PATIENCE);
    const records = await readAll(first, 'catalogue');
    expect([records.length, digests(records)]).toEqual([2, values.map(digest)]);
  });
});
