import type { AreaQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { type Area, areaContains, type Box, type Point } from '../geo/box.ts';
import { cellBox, cellOf } from '../geo/cells.ts';
import type { Context } from '../stream/context.ts';
import { show, toNumber } from '../text/values.ts';
import { findFence } from './find-fence.ts';

export interface SearchArea {
  /** A box or circle that holds the whole area, by which a store finds candidates. Absent if there is no bound. */
  shortlist?: Area;
  /** The exact test. */
  contains(latitude: number, longitude: number): boolean;
  /** The point that `near` gave. It can come with a box, a cell or a fence, which then bounds the search. */
  center?: Point;
  fence?: LiveFence;
}

const BOUNDS = ['radiusMeters', 'bbox', 'geohash', 'inFence'] as const;

export function readArea(
  context: Context,
  access: Access,
  query: AreaQuery,
  center = query.near === undefined ? undefined : readPoint(query.near, 'near'),
): SearchArea {
  const [first, second] = BOUNDS.filter((name) => query[name] !== undefined);
  if (second) throw new Refusal('invalid', `Give one area: ${first} or ${second}, not both.`, second);
  if (query.inFence !== undefined) {
    const fence = findFence(context, access, query.inFence, 'inFence');
    if (fence.kind === 'around')
      throw new Refusal(
        'invalid',
        `The fence ${show(fence.id)} moves with vehicles, so it is no area.`,
        'inFence',
      );
    return { shortlist: fence.shape.box, contains: fence.shape.contains.bind(fence.shape), center, fence };
  }
  if (query.geohash !== undefined) return { ...readCell(query.geohash.toLowerCase()), center };
  let shortlist: Area | undefined = query.bbox === undefined ? undefined : readBox(query.bbox);
  if (query.radiusMeters !== undefined) {
    if (!center) throw new Refusal('invalid', 'radiusMeters needs near=LATITUDE,LONGITUDE.', 'near');
    shortlist = { latitude: center.latitude, longitude: center.longitude, radiusMeters: query.radiusMeters };
  }
  const area = shortlist;
  return {
    shortlist,
    contains: (latitude, longitude) => !area || areaContains(area, latitude, longitude),
    center,
  };
}

/** For a list that is not sorted by distance. There `near` means nothing but the centre of a radius. */
export function readUnrankedArea(context: Context, access: Access, query: AreaQuery): SearchArea {
  const area = readArea(context, access, query);
  if (area.center && query.radiusMeters === undefined) {
    const message =
      'History is listed by time, so near needs radiusMeters to say how near, and no other area.';
    throw new Refusal('invalid', message, 'radiusMeters');
  }
  return area;
}

export function readBox(text: string): Box {
  const [west, south, east, north, extra] = text.split(',').map(toNumber);
  const isValid =
    Math.abs(west) <= 180 && Math.abs(east) <= 180 && -90 <= south && south <= north && north <= 90;
  if (isValid && extra === undefined) return { west, south, east, north };
  const wanted = 'must be WEST,SOUTH,EAST,NORTH in degrees, with south not above north';
  throw new Refusal('invalid', `bbox ${wanted}, but is ${show(text)}.`, 'bbox');
}

export function readPoint(text: string, field: string): Point {
  const [latitude, longitude, extra] = text.split(',').map(toNumber);
  if (Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && extra === undefined)
    return { latitude, longitude };
  throw new Refusal(
    'invalid',
    `${field} must be LATITUDE,LONGITUDE in degrees, but is ${show(text)}.`,
    field,
  );
}

function readCell(cell: string): SearchArea {
  if (!/^[0-9b-hjkmnp-z]+$/.test(cell)) {
    const wanted = 'may hold only digits, and letters other than a, i, l and o';
    throw new Refusal('invalid', `geohash ${wanted}, but is ${show(cell)}.`, 'geohash');
  }
  // A point on an edge belongs to one cell only, which a test of the box would not respect.
  return {
    shortlist: cellBox(cell),
    contains: (latitude, longitude) => cellOf(latitude, longitude, cell.length) === cell,
  };
}
