import { test } from 'vitest';
import { expectFlow, expectUndisturbed, startRun } from './fault-run.ts';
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
}
