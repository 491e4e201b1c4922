import { connect, type IClientOptions, type MqttClient } from 'mqtt';
import type { MqttSettings } from '../../schemas/settings.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_SECONDS = 30;

/** Starts to connect to the operator's broker. `properties` are those of MQTT 5, and 3.1.1 goes without. */
export function connectToBroker(
  { url, version, tls }: MqttSettings,
  { properties, ...options }: IClientOptions,
): MqttClient {
  return connect(url, {
    ...tls,
    ...(version === '5' ? { protocolVersion: 5, properties } : { protocolVersion: 4 }),
    connectTimeout: CONNECT_TIMEOUT_MS,
    keepalive: KEEP_ALIVE_SECONDS,
    ...options,
  });
}
