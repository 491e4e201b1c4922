import type { Fence } from '../../schemas/fence.ts';
import type { ImportedFence } from '../../schemas/fence-import.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { Pacer } from '../concurrency/pacer.ts';
import {
  completeFence,
  type FenceOptions,
  readId,
  statedFields,
  unplacedTetherVehicle,
} from '../fences/read-fence.ts';
import { isPlainField } from '../fences/read-fence-settings.ts';
import { isTether, tetherField } from '../fences/read-tether.ts';
import { meaningOf } from '../fences/setting-names.ts';
import { plainName } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { isBlank, isObject, type JsonObject, show } from '../text/values.ts';
import { FenceColumns, flatRecordReader } from './fence-columns.ts';
import { readKnownLayout } from './fence-layouts.ts';
import { mapRecords, type RecordsFile, reasonOf } from './records-file.ts';
import { SetAside } from './set-aside.ts';

export interface FenceFileOptions extends FenceOptions {
  /** For each point, line and tether that has none. */
  radiusMeters?: number;
  /** For every fence, whatever its own. */
  marginMeters?: number;
  /** The property or column that holds each fence's id, or its name. */
  idField?: string;
  nameField?: string;
  idPrefix?: string;
  /** Whether a fence with no id gets its place in the file, from 0. Else its id derives from its content. */
  numbersByPlace?: boolean;
  /** With its place in the file, this names a fence that has neither name nor id. */
  fileName?: string;
  skipsInvalid?: boolean;
}

export interface FenceFile {
  fences: Fence[];
  /**
   * The same fences, each with what the file leaves unsaid. Unless `lastPosition` is given, tethers with no centre are
   * only here, for a server to centre. They come first: the server alone can refuse one, and should before it saves any.
   */
  items: ImportedFence[];
  skipped: SetAside;
}

const STEPS_PER_FENCE = 20;
const MAX_WARNINGS = 20;
const NAME_LIKE = /name$|^(title|label|zone)$/;
const ANY_PLACE = { latitude: 1, longitude: 1 };

/** One bad fence refuses the file, since a fence that is missing raises no alert to say so. */
export async function readFenceFile(source: RecordsFile, given: FenceFileOptions): Promise<FenceFile> {
  const options = { ...given, warn: withoutRepeats(given.warn) };
  const file = candidatesOf(source, options);
  const candidates = file.records;
  const fences: Fence[] = [];
  const placed: ImportedFence[] = [];
  const unplaced: ImportedFence[] = [];
  const skipped = new SetAside();
  const invalid = options.skipsInvalid ? skipped : new SetAside();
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
      const isUnplaced = !options.lastPosition && unplacedTetherVehicle(value) !== undefined;
      const stated = statedFields(
        value,
        isUnplaced ? { ...options, lastPosition: () => ANY_PLACE } : options,
      );
      const noArea = lackOfArea(value, stated);
      if (noArea) {
        (hasPolygons ? skipped : invalid).add(file.where(index), noArea);
        continue;
      }
      const fence = fenceAt(index, stated, options);
      const first = firstById.get(fence.id);
      if (first !== undefined && JSON.stringify(candidates[first]) === JSON.stringify(candidate)) continue;
      if (first !== undefined) throw twinOf(fence.id, file.where(first));
      firstById.set(fence.id, index);
      const unstated = unstatedOf(value as JsonObject, stated, source.header);
      if (isUnplaced) unplaced.push({ fence: { ...(value as JsonObject), id: fence.id }, unstated });
      else {
        fences.push(fence);
        placed.push({ fence, unstated });
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      invalid.add(file.where(index), reasonOf(error));
    }
  }
  if (firstById.size === 0)
    throw (invalid.count > 0 ? invalid : skipped).refusal('none of its fences can be read:');
  if (invalid === skipped || invalid.count === 0) return { fences, items: unplaced.concat(placed), skipped };
  const headline = `${invalid.count} of its ${candidates.length} fences cannot be read, so none was used:`;
  throw invalid.refusal(headline, 'Mend them, or leave them out with --skip-invalid.');
}

/** The file's records as fences, tethers or Features. */
function candidatesOf(file: RecordsFile, options: FenceFileOptions): RecordsFile {
  const known = readKnownLayout(file, options);
  if (known) return known;
  if (!file.header) return mapRecords(file, flatRecordReader(options));
  const columns = new FenceColumns(file.header, file.records.find(Array.isArray) ?? []);
  return mapRecords(file, (row) => {
    if (row === file.records.at(-1) && columns.isTotalOf(row, file.records))
      throw new Refusal('invalid', 'it is a row of totals, not a fence');
    return columns.read(row as string[], options);
  });
}

function fenceAt(index: number, stated: JsonObject, options: FenceFileOptions): Fence {
  const fence = completeFence(
    stated,
    options.numbersByPlace ? { ...options, fallbackId: String(index) } : options,
  );
  if (options.fileName && isBlank(stated.id) && fence.name === fence.id)
    fence.name = `${options.fileName} ${index + 1}`;
  if (options.idPrefix) fence.id = readId(options.idPrefix + fence.id, 'id');
  return fence;
}

function unstatedOf(value: JsonObject, stated: JsonObject, header?: string[]): ImportedFence['unstated'] {
  // A tether's rule is a default too, though it is filled in earlier than the others.
  const rule = isTether(value) ? value.rule : stated.rule;
  const unstated: ImportedFence['unstated'] = [];
  if (isBlank(stated.name)) unstated.push('name');
  if (isBlank(rule)) unstated.push('rule');
  if (isBlank(stated.marginMeters)) unstated.push('marginMeters');
  const listsAll = (): boolean =>
    header ? header.map(plainName).includes('notify') : !isBlank(fieldOf(value, 'notify'));
  if (stated.notify && !listsAll()) unstated.push('otherRecipients');
  return unstated;
}

/** Every row of a file gives the same warnings. */
function withoutRepeats(warn: FenceFileOptions['warn']): FenceFileOptions['warn'] {
  const told = new Set<string>();
  return (warning) => {
    if (told.has(warning) || told.size === MAX_WARNINGS) return;
    told.add(warning);
    warn?.(warning);
  };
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
  if (radiusMeters !== undefined && lacksRadius(value, options)) value.radiusMeters = radiusMeters;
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
function lackOfArea(value: unknown, stated: JsonObject): string | undefined {
  const hasPlace = stated.geometry || stated.everywhere || stated.around;
  if (isObject(value) && value.type === 'Feature' && !hasPlace) return 'it has no geometry';
  if (!takesRadius(stated) || !isBlank(stated.radiusMeters)) return undefined;
  return `a ${geometryType(stated) === 'Point' ? 'point' : 'line'} needs a radius: give one with --radius METRES`;
}

function lacksRadius(value: JsonObject, options: FenceFileOptions): boolean {
  const isRadius = ([name, found]: [string, unknown]): boolean =>
    !isBlank(found) && meaningOf(name).setting === 'radiusMeters';
  const properties = Object.entries(propertiesOf(value)).filter(([name]) => !isPlainField(name, options));
  return takesRadius(value) && !Object.entries(value).concat(properties).some(isRadius);
}

function takesRadius(value: JsonObject): boolean {
  return /^(Point|(Multi)?LineString)$/.test(geometryType(value));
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
