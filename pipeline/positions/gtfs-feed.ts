import { isObject, type JsonObject } from '../text/values.ts';

/** A vehicle of a GTFS-realtime feed, as a position in our own names. */
export interface FeedPosition extends JsonObject {
  vehicleId: unknown;
  /** Absent if the vehicle has no time of its own. */
  timestamp?: unknown;
}

/** Whether this is a GTFS-realtime message, decoded or in its JSON form. */
export function isFeed(value: JsonObject): boolean {
  return member(member(value, 'header'), 'gtfsRealtimeVersion') !== undefined;
}

export function entitiesOf(feed: JsonObject): unknown[] {
  const entities = member(feed, 'entity');
  return Array.isArray(entities) ? entities : [];
}

/** When the feed was made, in seconds. */
export function timeOfFeed(feed: JsonObject): unknown {
  return timeOf(member(feed, 'header'));
}

/** Trip updates, service alerts and vehicles with no place are left out. */
export function vehiclesOf(feed: JsonObject): FeedPosition[] {
  return entitiesOf(feed).flatMap((entity) => {
    const report = member(entity, 'vehicle');
    const [position, trip, vehicle] = ['position', 'trip', 'vehicle'].map((name) => member(report, name));
    if (position === undefined || member(entity, 'isDeleted')) return [];
    return {
      vehicleId: member(vehicle, 'id') ?? member(vehicle, 'label') ?? member(entity, 'id'),
      latitude: member(position, 'latitude'),
      longitude: member(position, 'longitude'),
      timestamp: timeOf(report),
      speedMps: member(position, 'speed'),
      heading: member(position, 'bearing'),
      attributes: {
        route: member(trip, 'routeId'),
        trip: member(trip, 'tripId'),
        direction: member(trip, 'directionId'),
        stop: member(report, 'stopId'),
        label: member(vehicle, 'label'),
      },
    };
  });
}

/** The feed's vehicles, or some of them. One with no time of its own takes the feed's. */
export function positionsOfFeed(feed: JsonObject, vehicles = vehiclesOf(feed)): FeedPosition[] {
  const feedTime = timeOfFeed(feed);
  return vehicles.map((vehicle) => ({ ...vehicle, timestamp: vehicle.timestamp ?? feedTime }));
}

/** Some feeds write 0 for a time that they do not know. */
function timeOf(parent: unknown): unknown {
  const time = member(parent, 'timestamp');
  return Number(time) === 0 ? undefined : time;
}

const spellings = new Map<string, string[]>();

/** JSON feeds write `routeId`, `route_id` or `RouteId`, and some write null or '' for what they lack. */
function member(parent: unknown, name: string): unknown {
  if (!isObject(parent)) return undefined;
  if (!spellings.has(name)) {
    const snake = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    spellings.set(name, [name, snake, name[0].toUpperCase() + name.slice(1)]);
  }
  for (const spelling of spellings.get(name) as string[]) {
    const value = parent[spelling];
    if (value !== undefined && value !== null && value !== '') return value;
  }
  return undefined;
}
