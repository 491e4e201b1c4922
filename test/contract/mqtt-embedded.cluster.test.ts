import { describe, expect, test } from 'vitest';
import { embedded, eventually } from '../harness.ts';
import { hasMosquitto } from '../servers/mosquitto.ts';
import { mqttContract } from './mqtt.contract.ts';
import { HOME, startBroker, subscribed } from './mqtt-rig.ts';
import { problemOf, startOwnServer, stored } from './source-rig.ts';

// These are in the cluster's group because they need a server that `npm test` does not.
describe.skipIf(!hasMosquitto)('MQTT in one process', () => {
  mqttContract(embedded);

  test('connects with TLS and a password, and says which is wrong', async () => {
    const broker = await startBroker({ secured: true, acl: 'user fenceline\ntopic readwrite fleet/#\n' });
    const server = await startOwnServer(broker.variables);
    expect(await eventually(() => problemOf(server, 'mqtt'))).toMatch(/self.signed certificate/);

    server.environment.FENCELINE_MQTT_CA_FILE = broker.caFile;
    server.environment.FENCELINE_MQTT_URL = broker.url.replace('@', 'wrong@');
    await server.restart();
    expect(await eventually(() => problemOf(server, 'mqtt'))).toMatch(/Not authorized/);

    server.environment.FENCELINE_MQTT_URL = broker.url;
    await server.restart();
    await subscribed(server);
    await broker.publish('fleet/van', { vehicleId: 'van', ...HOME });
    await stored(server, 1);
    expect(await server.post('/v1/notifications/test', { mqtt: 'trial' })).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('Not authorized'),
    });
    expect(server.output).not.toMatch(/p(@|%40)ss/);
  });
});
