import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../test/contract/mqtt-rig.ts';
import { eventually } from '../../../test/harness.ts';
import { hasMosquitto } from '../../../test/servers/mosquitto.ts';
import { MqttBatches } from './mqtt-batches.ts';

describe.skipIf(!hasMosquitto).each(['mqtt', 'ws'])('over %s', (protocol) => {
  test('a batch is acknowledged only once it is stored', async () => {
    const broker = await startBroker({ protocol });
    const properties = { sessionExpiryInterval: 600, receiveMaximum: 1000 };
    const client = await broker.connect({ clientId: 'us', clean: false, protocolVersion: 5, properties });
    onTestFinished(() => void client.end(true));
    const batches = [];
    let failStore;
    new MqttBatches(client, (messages) => {
      if (!failStore) return new Promise((_, reject) => (failStore = reject));
      batches.push(messages.map(({ payload }) => Number(payload)));
      return Promise.resolve();
    });
    await client.subscribeAsync('fleet', { qos: 1 });
    const sent = Array.from({ length: 500 }, (_, number) => number);
    await Promise.all(sent.map((number) => broker.publish('fleet', number)));
    // Time for an acknowledgement to slip out.
    await sleep(300);
    await eventually(() => failStore);
    failStore(new Error('The disk is full'));
    await eventually(() => batches.flat().length >= sent.length);
    expect(batches.flat()).toEqual(sent);
    expect(batches.length).toBeLessThan(sent.length / 5);

    await broker.publish('fleet', 500);
    await eventually(() => batches.flat().includes(500));
    await broker.stop();
    await broker.start();
    await broker.publish('fleet', 501);
    await eventually(() => batches.flat().includes(501));
    expect(batches.flat().filter((number) => number < 500)).toEqual(sent);
  });
});
