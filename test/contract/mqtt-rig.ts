import { onTestFinished } from 'vitest';
import { eventually, type TestServer } from '../harness.ts';
import { startMosquitto } from '../servers/mosquitto.ts';

export const HOME = { latitude: 30.27, longitude: -97.74 };

/** A broker, and a device that publishes to it. */
export async function startBroker(options = {}) {
  const broker = await startMosquitto(options);
  const device = await broker.connect();
  onTestFinished(async () => {
    device.end(true);
    await broker.remove();
  });
  const publish = (topic: string, message: unknown, more = {}) =>
    device.publishAsync(topic, typeof message === 'string' ? message : JSON.stringify(message), {
      qos: 1,
      ...more,
    });
  return {
    ...broker,
    device,
    publish,
    variables: { FENCELINE_MQTT_URL: broker.url, FENCELINE_MQTT_TOPIC: 'fleet/#' },
  };
}

/** Waits until it has subscribed so many times in all its lives. */
export function subscribed(server: TestServer, times = 1) {
  return eventually(() => server.output.split('Subscribed to the MQTT broker').length > times);
}
