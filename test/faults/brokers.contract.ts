import { expect, test } from 'vitest';
import { eventually } from '../harness.ts';
import { circle } from '../scenario.ts';
import { expectFlow, expectUndisturbed, startRun } from './fault-run.ts';
import { noteLogEnds } from './log-ends.ts';
import { seeded } from './seed.ts';

/** Faults of Kafka's three brokers, under the whole pipeline. */
export function brokerFaults(cluster) {
  test('a broker is killed, and comes back', async () => {
    const run = await startRun(cluster.deploy());
    const victim = seeded('broker').pick(cluster.kafka.nodes);
    await victim.kill();
    await expectFlow(run);
    await victim.start();
    await expectUndisturbed(run);
  });

  test('every broker loses the end of its logs, and their offsets are reused', async () => {
    const run = await startRun(cluster.deploy());
    const { api, traffic } = run;
    const cutLogs = noteLogEnds(cluster.kafka.nodes);
    await api.post('/v1/fences', circle({ id: 'in-the-lost-end', vehicles: [] }));
    await expectFlow(run);
    await traffic.whilePaused(async () => {
      // What had not been read would be gone, which no client can mend.
      await api.settle();
      await cluster.kafka.kill();
      cutLogs();
      await cluster.kafka.start();
    });
    await expectUndisturbed(run);
    await api.restart();
    await api.get('/v1/fences/in-the-lost-end');
    await eventually(async () => {
      expect((await api.get('/v1/status')).problems).toEqual([
        { name: 'kafka-data', problem: expect.stringMatching(/catalogue.*events.*positions.*tracks/) },
      ]);
      return true;
    });
  });
}
