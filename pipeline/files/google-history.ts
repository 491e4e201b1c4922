import { pathGetter } from '../positions/mapping.ts';
import { isObject, type JsonObject, toNumber } from '../text/values.ts';

/** Members that only an item of Google's location history has, in one of its exports. */
const MARKS = [
  ...['latitudeE7', 'timelinePath', 'timelineMemory', 'visit.topCandidate', 'activity.topCandidate'],
  ...['placeVisit', 'activitySegment', 'position.LatLng', 'wifiScan', 'activityRecord', 'rawSignal.signal'],
].map(pathGetter);

export function isGoogleHistory(item: unknown): boolean {
  return MARKS.some((get) => get(item) !== undefined);
}

/**
 * The positions in one item. A visit has none: its place is that of a shop or an address which Google guessed, and
 * the journeys before and after it say where the phone was.
 */
export function googlePositions(item: unknown): JsonObject[] {
  const at = (path: string): unknown => pathGetter(path)(item);
  const listAt = (path: string): unknown[] => [at(path) ?? []].flat();
  const segmentTime = (end: string): unknown =>
    at(`activitySegment.duration.${end}Timestamp`) ?? at(`activitySegment.duration.${end}TimestampMs`);
  if (at('latitudeE7') !== undefined) return positionOf(item);
  return [
    ...listAt('timelinePath').flatMap((point) => positionOf(point, undefined, at('startTime'))),
    ...positionOf(at('position') ?? at('rawSignal.signal.position')),
    ...positionOf(at('activity.start'), at('startTime')),
    ...positionOf(at('activity.end'), at('endTime')),
    ...positionOf(at('activitySegment.startLocation'), segmentTime('start')),
    ...listAt('activitySegment.simplifiedRawPath.points').flatMap((point) => positionOf(point)),
    ...positionOf(at('activitySegment.endLocation'), segmentTime('end')),
  ];
}

function positionOf(value: unknown, time?: unknown, pathStart?: unknown): JsonObject[] {
  const point = isObject(value) ? value : { point: value };
  const [latitude, longitude] = placeOf(point.point ?? point.latLng ?? point.LatLng ?? point);
  if (latitude === undefined) return [];
  const offsetMs = toNumber(point.durationMinutesOffsetFromStartTime) * 60_000;
  const onPath = new Date(Date.parse(String(pathStart)) + offsetMs).toJSON();
  return [
    {
      latitude,
      longitude,
      timestamp: time ?? point.timestamp ?? point.timestampMs ?? point.time ?? onPath,
      accuracy: point.accuracy ?? point.accuracyMeters,
      speedMps: point.velocity ?? point.speedMetersPerSecond,
      heading: point.heading,
      altitude: point.altitude ?? point.altitudeMeters,
      deviceTag: point.deviceTag,
    },
  ];
}

/** From `47.1°, 9.2°`, `geo:47.1,9.2`, or whole numbers of ten-millionths of a degree. */
function placeOf(place: unknown): unknown[] {
  if (typeof place === 'string') return place.replace(/geo:|[°\s]/g, '').split(',');
  if (!isObject(place)) return [];
  const units = [place.latitudeE7 ?? place.latE7, place.longitudeE7 ?? place.lngE7];
  // Some exports wrote negative numbers as unsigned ones.
  return units.map((unit) => (typeof unit === 'number' ? (unit | 0) / 1e7 : undefined));
}
