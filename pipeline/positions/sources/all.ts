import type { Settings } from '../../../schemas/settings.ts';
import type { Listener } from '../../stream/ticker.ts';
import type { Connection } from '../connections.ts';
import { GTFS_REALTIME, gtfsRealtimeConnections } from './gtfs-realtime.ts';
import { HTTP } from './http.ts';
import { KAFKA } from './kafka.ts';
import { MQTT, mqttConnections } from './mqtt.ts';

/** A vehicle counts as silent only for time in which its sources were listening. */
export const SOURCES: readonly Listener[] = [HTTP, KAFKA, MQTT, GTFS_REALTIME];

/** What the sources that fetch their positions must keep open. */
export function connectionsOf(settings: Settings): Connection[] {
  return [...mqttConnections(settings), ...gtfsRealtimeConnections(settings)];
}
