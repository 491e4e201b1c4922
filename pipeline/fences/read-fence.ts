import { hash } from 'node:crypto';
import { DEFAULT_MARGIN_METERS, Fence } from '../../schemas/fence.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readDestination } from '../notify/read-destination.ts';
import { checkSchema, unknownField } from '../text/check-schema.ts';
import { checkTimeZone, readTime } from '../text/time.ts';
import { idFault, isObject, type JsonObject, show, userDataLimits, userDataText } from '../text/values.ts';
import { checkPlace } from './check-place.ts';
import { expandFeature } from './read-feature.ts';
import type { SettingOptions } from './read-fence-settings.ts';
import { readGeometry } from './read-geometry.ts';
import { expandTether, isTether, type Placing } from './read-tether.ts';
import { readWhere } from './read-where.ts';

export { unplacedTetherVehicle } from './read-tether.ts';

export interface FenceOptions extends Placing, SettingOptions {
  timeZone: string;
  /** For a fence with no id of its own. Without it, the id derives from the fence's content. */
  fallbackId?: string;
}

const CONTENT_ID_DIGITS = 16;
const FIELDS = Object.keys(Fence.properties);

/** What a search adds to the fences that it lists. They can be sent back as they are. */
const ADDED_BY_SEARCH = 'distanceMeters';

/** The normal form of a fence, a tether or a GeoJSON Feature. */
export function readFence(value: unknown, options: FenceOptions): Fence {
  return completeFence(statedFields(value, options), options);
}

/** Fills in the defaults of what `statedFields` gave, and checks the whole. */
export function completeFence(given: JsonObject, options: FenceOptions): Fence {
  const id = given.id ?? options.fallbackId;
  const draft: JsonObject = { id: id === undefined ? '?' : readId(id, 'id'), name: '', rule: 'watch' };
  draft.geometry = undefined;
  draft.marginMeters = DEFAULT_MARGIN_METERS;
  for (const field in given) {
    if (field === ADDED_BY_SEARCH) continue;
    if (!Object.hasOwn(Fence.properties, field)) throw unknownField(field, 'a fence', FIELDS);
    const found = given[field];
    if (found !== undefined && found !== null) draft[field] = readField(field, found, options.timeZone);
  }
  const fence = checkSchema(Fence, draft, 'a fence');
  checkPlace(fence);
  checkTimes(fence);
  if (fence.notify)
    fence.notify = fence.notify.map((entry, index) => readDestination(entry, `notify.${index}`));
  if (id === undefined) fence.id = contentId(fence);
  fence.name ||= fence.id;
  return fence;
}

/** The fences of a document that holds one, an array of them or a FeatureCollection. */
export function listFences(document: unknown): unknown[] {
  return Array.isArray(document) ? document.flatMap(featuresOf) : featuresOf(document);
}

function featuresOf(value: unknown): unknown[] {
  if (!isObject(value) || value.type !== 'FeatureCollection') return [value];
  if (Array.isArray(value.features)) return value.features;
  throw new Refusal('invalid', `features must be a list, but is ${show(value.features)}`, 'features');
}

/** What a fence, a tether or a Feature says, under a fence's own names. */
export function statedFields(value: unknown, options: FenceOptions): JsonObject {
  if (!isObject(value))
    throw new Refusal('invalid', `a fence must be a JSON object, but this is ${show(value)}`);
  if (value.type !== 'Feature' && isTether(value)) return expandTether(value, options);
  let fence = value;
  if (value.type === 'Feature') fence = expandFeature(value, options);
  else if (value.type === 'Polygon' || value.type === 'MultiPolygon') fence = { geometry: value };
  else if (value.type !== undefined) {
    const message = `type must be "Feature", or left out, but is ${show(value.type)}`;
    throw new Refusal('invalid', message, 'type');
  }
  return fence.geometry ? { ...fence, geometry: readGeometry(fence.geometry, options.convertPlace) } : fence;
}

function readField(field: string, value: unknown, timeZone: string): unknown {
  switch (field) {
    case 'id':
    case 'owner':
      return readId(value, field);
    case 'vehicles':
    case 'tags':
      return readIds(value, field);
    case 'everywhere':
      return value === false ? undefined : value;
    case 'around':
      return readAround(value);
    case 'where':
      return readWhere(value);
    case 'startsAt':
    case 'endsAt':
      return new Date(readTime(value, timeZone, field)).toISOString();
    case 'schedule':
      return isObject(value) ? { timeZone, ...value } : value;
    case 'properties':
      if (!isObject(value) || userDataText(value, LIMITS.propertiesBytes)) return value;
      throw new Refusal('too-large', `properties ${userDataLimits(LIMITS.propertiesBytes)}`, field);
    default:
      return value;
  }
}

export function readId(value: unknown, field: string): string {
  const fault = idFault(value);
  if (fault) throw new Refusal('invalid', `${field} ${fault}`, field);
  return String(value);
}

function readIds(value: unknown, field: string): unknown {
  return Array.isArray(value) ? value.map((id, index) => readId(id, `${field}.${index}`)) : value;
}

function readAround(value: unknown): JsonObject {
  const lists = isObject(value) ? Object.entries(value).filter(([, ids]) => ids !== null) : [];
  if (!lists.some(([, ids]) => !Array.isArray(ids) || ids.length > 0)) {
    const message =
      'around must name the vehicles that the fence moves with: {"vehicles":[…]} or {"tags":[…]}';
    throw new Refusal('invalid', message, 'around');
  }
  return Object.fromEntries(lists.map(([name, ids]) => [name, readIds(ids, `around.${name}`)]));
}

function checkTimes({ startsAt, endsAt, schedule }: Fence): void {
  if (startsAt && endsAt && endsAt <= startsAt)
    throw new Refusal('invalid', 'endsAt must be after startsAt', 'endsAt');
  if (schedule) checkTimeZone(schedule.timeZone, 'schedule.timeZone');
}

/** Secrets are left out, since ids are public. */
function contentId(fence: Fence): string {
  const notify = fence.notify?.map(({ secret: _secret, ...destination }) => destination);
  return hash('sha256', JSON.stringify({ ...fence, notify }), 'hex').slice(0, CONTENT_ID_DIGITS);
}
