import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { TestCluster } from '../cluster/test-cluster.ts';
import { joinGroup, PATIENCE, readAll, textOf } from '../contract/log-fixture.ts';
import { eventually, startServer } from '../harness.ts';
import { connectKafkaUser } from '../kafka-user.ts';
import { circle, iso, place } from '../scenario.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { startKafka } from '../servers/kafka.ts';
import { missingPrograms } from '../servers/missing-programs.ts';
import { noteLogEnds } from './log-ends.ts';

const named = (name, length) => Array.from({ length }, (_, index) => `${name}${index}`);

describe.skipIf(!hasCluster || missingPrograms().length > 0)(
  'a broker that loses the end of its logs',
  () => {
    let kafka;
    beforeAll(async () => {
      kafka = await startKafka();
    });
    afterAll(() => kafka?.remove());

    /** Each gives the function that makes the loss, while the broker is down. */
    const LOSSES = {
      'cut short': async ({ prefix }) => noteLogEnds([kafka], new RegExp(prefix)),
      // The leader's epoch is then used again too.
      async 'restored from a copy'() {
        const [data, copy] = ['data', 'copy'].map((name) => join(kafka.folder, name));
        await kafka.stop();
        cpSync(data, copy, { recursive: true });
        await kafka.start();
        return () => {
          rmSync(data, { recursive: true });
          renameSync(copy, data);
        };
      },
    };

    it.each(Object.keys(LOSSES))('hides no new record from any reader, when they are %s', async (loss) => {
      const cluster = new TestCluster({ kafka: kafka.clientConfig });
      onTestFinished(() => cluster.closeAll().then(() => cluster.emptyRedis()));
      const [runtime, elsewhere] = [await cluster.open(), await cluster.open()];
      const { log } = runtime;
      const append = (partition, values) =>
        log.append(values.map((value) => ({ topic: 'events', partition, value })));
      const appendToEach = (name, counts) =>
        Promise.all(counts.map((count, at) => append(at, named(`${name}${at}-`, count))));
      const edit = (key, value) => log.append([{ topic: 'catalogue', key, value }]);
      const settled = async (group) => expect(await log.lag(group, 'events', PATIENCE.timeout)).toBe(0);
      const [followed, edits] = [[], []];
      const follow = (topic, seen) =>
        log.follow({ topic, from: 'start', handle: ({ records }) => void seen.push(...records) });
      const [follower, catalogue] = [await follow('events', followed), await follow('catalogue', edits)];
      const running = await joinGroup(log, 'running', 'events');
      await Promise.all([appendToEach('kept', [7, 7, 0]), edit('kept', '1'), edit('deleted', '1')]);

      const lose = await LOSSES[loss](cluster.settings);
      const absent = await joinGroup(log, 'absent', 'events');
      await Promise.all([
        appendToEach('lost', [50, 50, 50]),
        edit('lost', '2'),
        edit('deleted', null),
        edit('both', '2'),
      ]);
      await Promise.all([settled('running'), settled('absent'), follower.catchUp(), catalogue.catchUp()]);
      await absent.stop();
      await kafka.kill();
      lose();
      await kafka.start();
      // To short of the old end, exactly to it, and past it.
      const counts = [20, 50, 80];
      await Promise.all([appendToEach('new', counts), edit('both', '3')]);

      const added = counts.flatMap((count, at) => named(`new${at}-`, count)).sort();
      const returned = await joinGroup(elsewhere.log, 'absent', 'events');
      for (const records of [followed, running.records, returned.records]) {
        const newTexts = () => records.map(textOf).filter((text) => text.startsWith('new'));
        await vi.waitFor(() => expect(newTexts().sort()).toEqual(added), PATIENCE);
      }
      expect(followed).toHaveLength(14 + 150 + 150);
      const resumed = await readAll(elsewhere.log, 'events', [57, 57, 50]);
      expect(resumed.map(textOf).sort()).toEqual(added);

      await catalogue.catchUp();
      const versions = edits.map(({ offset }) => offset);
      expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
      for (const records of [edits, await readAll(elsewhere.log, 'catalogue')]) {
        const latest = Object.fromEntries(records.map((record) => [record.key, textOf(record)]));
        expect(latest).toMatchObject({ kept: '1', lost: '2', deleted: null, both: '3' });
      }
      const { problem } = (await elsewhere.check()).find(({ name }) => name === 'kafka-data');
      expect(problem).toMatch(/lost acknowledged records at the end of .*catalogue, .*events, as/);
    });

    it('hides none from workers that were down, though the groups lost their offsets too', async () => {
      const environment = { ...clusterEnvironment(), FENCELINE_KAFKA_BROKERS: kafka.brokers };
      const server = await startServer(environment);
      const api = await startServer({ ...environment, FENCELINE_ROLES: 'api' });
      onTestFinished(() => api.kill().then(() => server.remove()));
      const drive = (vehicleId, from, length) =>
        Array.from({ length }, (_, at) => ({
          vehicleId,
          ...place(at % 2 ? 1100 : 900),
          timestamp: iso(60 * (from + at)),
        }));
      async function report(from, length) {
        const user = await connectKafkaUser(environment);
        for (const position of drive('by-http', from, length)) await api.post('/v1/positions', position);
        await user.produce(
          'telemetry',
          drive('by-kafka', from, length).map((position) => ['by-kafka', position]),
        );
        await user.close();
      }
      await server.post('/v1/fences', circle({ id: 'depot' }));
      await report(0, 10);
      await server.settle();

      const cutLogs = noteLogEnds([kafka]);
      await report(10, 50);
      expect(await server.settle()).toMatchObject({ positions: 120, alerts: 120 });
      await server.stop();
      await kafka.kill();
      cutLogs();
      await kafka.start();
      await report(60, 80);
      await server.start();
      await eventually(async () => {
        const status = await api.settle();
        expect(status).toMatchObject({ positions: 280, alerts: 280, problems: [{ name: 'kafka-data' }] });
        return true;
      });
    });
  },
);
