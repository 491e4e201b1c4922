import { describe, expect, test } from 'vitest';
import { eventually } from '../harness.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { hasMosquitto } from '../servers/mosquitto.ts';
import { mqttContract } from './mqtt.contract.ts';
import { HOME, startBroker, subscribed } from './mqtt-rig.ts';
import { startOwnServer, stored } from './source-rig.ts';

describe.skipIf(!hasCluster || !hasMosquitto)('MQTT on a cluster', () => {
  mqttContract(clusterEnvironment);

  test('processes share the sessions, and take over those of one that is killed', async () => {
    const broker = await startBroker();
    const variables = { ...clusterEnvironment(), ...broker.variables, FENCELINE_MQTT_SESSIONS: '2' };
    const first = await startOwnServer(variables);
    await subscribed(first, 2);
    const second = await startOwnServer({ ...variables, FENCELINE_ROLES: 'ingest' });
    await subscribed(second);
    let count = 0;
    const send = () =>
      Promise.all(
        Array.from({ length: 200 }, () =>
          broker.publish('fleet/all', { vehicleId: `v${count++}`, ...HOME, timestamp: Date.now() }),
        ),
      );
    await send();
    await stored(first, 200);
    await eventually(async () => {
      await send();
      return /^fenceline_positions_accepted_total [1-9]/m.test(await second.get('/metrics'));
    });
    await second.kill();
    await send();
    await stored(first, count);
    expect(await first.settle()).toMatchObject({ positions: count, rejected: 0 });
  });
});
