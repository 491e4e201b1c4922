import { Refusal } from '../../schemas/refusal.ts';
import { vehicleOfTopic } from '../positions/devices.ts';
import { isFeed, positionsOfFeed } from '../positions/gtfs-feed.ts';
import { itemsAt } from '../positions/mapping.ts';
import { FIELD, spellingOf } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { isObject, type JsonObject, show } from '../text/values.ts';
import type { Batch } from './batch.ts';
import { googlePositions, isGoogleHistory } from './google-history.ts';

/** Where a document may hold its records: GeoJSON's list, our own, the usual others, and those of known programs. */
export const LISTS = [
  ...['features', 'items', 'positions', 'fences', 'data', 'locations', 'entity'],
  ...['semanticSegments', 'rawSignals', 'timelineObjects', 'timelineEdits'],
];
/** Google's Timeline has its positions in two lists. */
const TIMELINE = ['semanticSegments', 'rawSignals'];
const MAX_LIST_DEPTH = 4;

/** The records of a parsed document. */
export function recordsOf(document: unknown, list: string | undefined): unknown[] {
  if (list !== undefined && !(document instanceof Unreadable))
    return itemsAt(document, list) ?? refuseList(list);
  if (Array.isArray(document))
    return typeof document[0] === 'object' || document.length === 0 ? document : [document];
  if (!isObject(document)) return [document];
  if (isFeed(document)) return positionsOfFeed(document);
  const known = LISTS.find((name) => Array.isArray(document[name]));
  if (known === undefined) return [document];
  return known === TIMELINE[0]
    ? TIMELINE.flatMap((name) => itemsAt(document, name) ?? [])
    : (document[known] as unknown[]);
}

/** The path of the one list of places in a document that is in no known layout. Undefined if it is a record itself. */
export function findList(document: unknown): string | undefined {
  if (!isObject(document) || holdsPlace(document) || LISTS.some((name) => Array.isArray(document[name])))
    return undefined;
  const paths = listsOfRecords(document, MAX_LIST_DEPTH);
  if (paths.length < 2) return paths[0];
  const mend = `name one with --mapping, as in {"list": ${show(paths[0])}}`;
  throw new Refusal(
    'invalid',
    `it has ${paths.length} lists of places (${paths.slice(0, 5).join(', ')}): ${mend}`,
  );
}

export function refuseList(list: string): never {
  throw new Refusal('invalid', `the mapping names the list ${show(list)}, but the file has none there`);
}

/** Gives a phone app's records the usual names, and marks them as a track, which need not name its vehicle. */
export async function* positionsInUsualTerms(
  batches: AsyncIterable<Batch>,
  isOfOnePhone: boolean,
): AsyncIterable<Batch> {
  let first: JsonObject | undefined;
  for await (const batch of batches) {
    first ??= batch.records.find(isJsonObject);
    if (isGoogleHistory(first)) {
      yield expanded(batch, googlePositions);
    } else if (first?.tst !== undefined && first._type !== undefined) {
      yield expanded(batch, ownTracksPositions);
    } else yield { ...batch, isTrack: isOfOnePhone };
  }
}

function expanded(batch: Batch, positionsOf: (item: JsonObject) => unknown[]): Batch {
  const positions = batch.records.map((item) => (isJsonObject(item) ? positionsOf(item) : [item]));
  const numbers = positions.flatMap((each, index) => each.map(() => batch.numbers[index]));
  return { ...batch, records: positions.flat(), numbers, isTrack: true };
}

/** Its other messages do not say when they were sent. It names a phone only in the topic. */
function ownTracksPositions(message: JsonObject): unknown[] {
  if ((message._type ?? 'location') !== 'location') return [];
  return [
    typeof message.topic === 'string' ? { vehicleId: vehicleOfTopic(message.topic), ...message } : message,
  ];
}

function isJsonObject(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof Unreadable);
}

function listsOfRecords(object: JsonObject, depth: number): string[] {
  return Object.entries(object).flatMap(([name, value]) => {
    if (Array.isArray(value)) return isObject(value[0]) && holdsPlace(value[0]) ? [name] : [];
    return isObject(value) && depth > 1
      ? listsOfRecords(value, depth - 1).map((path) => `${name}.${path}`)
      : [];
  });
}

function isRecord(object: JsonObject): boolean {
  return Object.keys(object).some(
    (name) => /^(geometry|coordinates|wkt|area)$/i.test(name) || spellingOf(name).field === FIELD.latitude,
  );
}

function holdsPlace(item: JsonObject): boolean {
  return isRecord(item) || Object.values(item).some((inner) => isObject(inner) && isRecord(inner));
}
