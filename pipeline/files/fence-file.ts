import type { Fence } from '../../schemas/fence.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { featureField } from '../fences/read-feature.ts';
import { type FenceOptions, readFence, readId, unplacedTetherVehicle } from '../fences/read-fence.ts';
import { isTether, tetherField } from '../fences/read-tether.ts';
import { plainName } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { isBlank, isObject, type JsonObject, show } from '../text/values.ts';
import { FenceColumns } from './fence-columns.ts';
import type { RecordsFile } from './records-file.ts';
import { SetAside } from './set-aside.ts';

export interface FenceFileOptions extends FenceOptions {
  /** For each point, line and tether that has none. */
  radiusMeters?: number;
  /** For every fence, whatever its own. */
  marginMeters?: number;
  /** The property or column that holds each fence's id, or its name. */
  idField?: string;
  nameField?: string;
  /** Whether to treat every fence as if it had no id. */
  ignoresIds?: boolean;
  idPrefix?: string;
  /** Whether a fence with no id gets its place in the file, from 0. Else its id derives from its content. */
  numbersByPlace?: boolean;
  /** With its place in the file, this names a fence that has neither name nor id. */
  fileName?: string;
  skipsInvalid?: boolean;
}

export interface FenceFile {
  fences: Fence[];
  /** Checked, but left for a server to centre. There are none if `lastPosition` is given. */
  unplacedTethers: JsonObject[];
  skipped: SetAside;
}

const STEPS_PER_FENCE = 20;
const NAME_LIKE = /name$|^(title|label|zone)$/;
const ANY_PLACE = { latitude: 1, longitude: 1 };

/** One bad fence refuses the file, since a fence that is missing raises no alert to say so. */
export async function readFenceFile(file: RecordsFile, options: FenceFileOptions): Promise<FenceFile> {
  const result: FenceFile = { fences: [], unplacedTethers: [], skipped: new SetAside() };
  const invalid = options.skipsInvalid ? result.skipped : new SetAside();
  const candidates = candidatesOf(file);
  const nameField = options.nameField ?? likeliestNameField(candidates);
  const hasPolygons = candidates.some((candidate) => /Polygon|Collection/.test(geometryType(candidate)));
  const firstById = new Map<string, number>();
  const pacer = new Pacer();
  for (const [index, candidate] of candidates.entries()) {
    // A server reads uploaded files, and must go on taking positions.
    if (pacer.isDue(STEPS_PER_FENCE)) await pacer.pause();
    try {
      if (candidate instanceof Unreadable) throw new Refusal('invalid', candidate.reason);
      const value = isObject(candidate) ? completed(candidate, nameField, options) : candidate;
      const noArea = lackOfArea(value);
      if (noArea) {
        (hasPolygons ? result.skipped : invalid).add(file.where(index), noArea);
        continue;
      }
      const isUnplaced = !options.lastPosition && unplacedTetherVehicle(value) !== undefined;
      const fence = readOne(
        value,
        index,
        isUnplaced ? { ...options, lastPosition: () => ANY_PLACE } : options,
      );
      const first = firstById.get(fence.id);
      if (first !== undefined && JSON.stringify(candidates[first]) === JSON.stringify(candidate)) continue;
      if (first !== undefined) throw twinOf(fence.id, file.where(first));
      firstById.set(fence.id, index);
      if (isUnplaced) result.unplacedTethers.push({ ...(value as JsonObject), id: fence.id });
      else result.fences.push(fence);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      invalid.add(file.where(index), error.message);
    }
  }
  if (firstById.size === 0)
    throw (invalid.count > 0 ? invalid : result.skipped).refusal('none of its fences can be read:');
  if (invalid === result.skipped || invalid.count === 0) return result;
  const headline = `${invalid.count} of its ${candidates.length} fences cannot be read, so none was used:`;
  throw invalid.refusal(headline, 'Mend them, or leave them out with --skip-invalid.');
}

function readOne(value: unknown, index: number, options: FenceFileOptions): Fence {
  const fence = readFence(
    value,
    options.numbersByPlace ? { ...options, fallbackId: String(index) } : options,
  );
  const hasOwnId = isObject(value) && (isTether(value) || !isBlank(value.id ?? propertiesOf(value).id));
  if (options.fileName && !hasOwnId && fence.name === fence.id)
    fence.name = `${options.fileName} ${index + 1}`;
  if (options.idPrefix) fence.id = readId(options.idPrefix + fence.id, 'id');
  return fence;
}

function candidatesOf({ records, header }: RecordsFile): unknown[] {
  if (!header) return records;
  const columns = new FenceColumns(header, records.find(Array.isArray) ?? []);
  return records.map((record) => {
    try {
      return Array.isArray(record) ? columns.read(record) : record;
    } catch (error) {
      if (error instanceof Refusal) return new Unreadable('', error.message);
      throw error;
    }
  });
}

/** The record with what the options add to it. */
function completed(record: JsonObject, nameField: string | undefined, options: FenceFileOptions): JsonObject {
  const { radiusMeters, idField } = options;
  const value = { ...record };
  if (options.marginMeters !== undefined) value.marginMeters = options.marginMeters;
  if (isTether(value)) {
    const hasDistance = Object.keys(value).some(
      (name) => tetherField(name) === 'distance' && !isBlank(value[name]),
    );
    return hasDistance ? value : { ...value, distance: radiusMeters };
  }
  if (radiusMeters !== undefined && lacksRadius(value)) value.radiusMeters = radiusMeters;
  const name = nameField && fieldOf(record, nameField);
  if (!isBlank(name) && typeof name !== 'object' && (options.nameField || !value.name))
    value.name = String(name);
  if (idField) {
    value.id = fieldOf(record, idField);
    if (isBlank(value.id)) throw new Refusal('invalid', `it has no ${show(idField)} to be its id`);
  } else if (options.ignoresIds) {
    value.id = undefined;
    if (isObject(value.properties)) value.properties = { ...value.properties, id: undefined };
  }
  return value;
}

/** Drawings often hold a marker or a line beside their polygons, and exports a row with no shape. */
function lackOfArea(value: unknown): string | undefined {
  if (!isObject(value)) return undefined;
  if (value.type === 'Feature' && !value.geometry) return 'it has no geometry';
  if (!lacksRadius(value)) return undefined;
  return `a ${geometryType(value) === 'Point' ? 'point' : 'line'} needs a radius: give one with --radius METRES`;
}

function lacksRadius(value: JsonObject): boolean {
  if (!/^(Point|LineString)$/.test(geometryType(value))) return false;
  const fields = Object.entries(value).concat(Object.entries(propertiesOf(value)));
  return !fields.some(([name, found]) => !isBlank(found) && featureField(name) === 'radiusMeters');
}

/** Where no property is called `name`, the one that ends in it and best tells the fences apart. */
function likeliestNameField(candidates: unknown[]): string | undefined {
  const names = Object.keys(propertiesOf(candidates[0]));
  if (names.some((name) => plainName(name) === 'name')) return undefined;
  const counted = names
    .filter((name) => NAME_LIKE.test(plainName(name)))
    .map((name) => ({
      name,
      count: new Set(candidates.map((candidate) => propertiesOf(candidate)[name])).size,
    }));
  const [best] = counted.sort((a, b) => b.count - a.count);
  return best && best.count * 2 >= candidates.length ? best.name : undefined;
}

function fieldOf(record: JsonObject, wanted: string): unknown {
  const properties = propertiesOf(record);
  if (Object.hasOwn(properties, wanted)) return properties[wanted];
  const fields = Object.entries(properties).concat(Object.entries(record));
  return fields.find(([name]) => plainName(name) === plainName(wanted))?.[1];
}

function propertiesOf(value: unknown): JsonObject {
  return isObject(value) && isObject(value.properties) ? value.properties : {};
}

function geometryType(value: unknown): string {
  const type = isObject(value) && isObject(value.geometry) ? value.geometry.type : undefined;
  return typeof type === 'string' ? type : '';
}

function twinOf(id: string, where: string): Refusal {
  const mend = 'choose another field with --id-field, or add --no-ids';
  return new Refusal('invalid', `its id ${show(id)} is also that of ${where}: ${mend}`);
}
