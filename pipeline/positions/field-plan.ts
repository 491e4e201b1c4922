import type { Mapping } from '../../schemas/mapping.ts';
import { FIELD, FIELD_COUNT, plainName, type Spelling, spellingOf } from '../text/field-names.ts';
import type { PositionLayout } from '../text/layouts/positions.ts';
import { isSecretName } from '../text/secrets.ts';
import type { JsonObject } from '../text/values.ts';
import { type Getter, gettersOf, pathGetter, placesOf } from './mapping.ts';

/** One place in a record that holds a field of a position. */
export interface Part {
  /** As the record or the mapping spells it. */
  name: string;
  spelling: Spelling;
  /** The key to read, where there is no getter. */
  key: string | number;
  get: Getter | undefined;
  isMapped: boolean;
}

export interface PlanOptions {
  mapping?: Mapping;
  layout?: PositionLayout;
  /** A `row` is an array of cells, and `properties` are those of a GeoJSON point. */
  form: 'object' | 'row' | 'properties';
}

/** The fields of one position as they were found, not yet checked. It is refilled for each position. */
export class FoundFields {
  /** Both are indexed by field number. */
  readonly values: unknown[] = new Array(FIELD_COUNT).fill(undefined);
  readonly parts: (Part | undefined)[] = new Array(FIELD_COUNT).fill(undefined);
}

/**
 * Says where each field of a position lies in records that have these names, and which names become attributes.
 * A user's mapping comes first, then a known layout, then the usual names. Working this out is slow, so it is done
 * once for a table's header, and once for each shape of JSON.
 */
export class FieldPlan {
  readonly layout: PositionLayout | undefined;
  readonly isRow: boolean;
  /** A later part overrules an earlier one, if the record has a value for it. */
  readonly parts: Part[] = [];
  /** What becomes an attribute, under which name. */
  readonly others: { name: string; get: Getter }[] = [];
  readonly #names: readonly string[];
  readonly #used = new Set<number>();

  constructor(names: readonly string[], { mapping = {}, layout, form }: PlanOptions) {
    this.layout = layout;
    this.isRow = form === 'row';
    this.#names = names;
    const mapped = gettersOf(mapping)
      .map(([name, get]) => ({ name, spelling: spellingOf(name), key: '', get, isMapped: true }))
      .filter(({ spelling }) => spelling.field !== FIELD.other);
    for (const index of this.#indexesOf(mapping)) this.#used.add(index);
    const usesMapping = form !== 'object' || this.#used.size > 0;
    // A plain position may come among records of the mapped shape, and is then read by the usual names.
    const isPlain =
      form === 'object' &&
      (mapping.latitude
        ? this.#indexesOf({ latitude: mapping.latitude }).length === 0
        : !usesMapping && names.includes('vehicleId'));
    const known = layout ? this.#partsOf(layout) : [];
    const overruled = isPlain ? [] : mapped;
    this.#addUsualParts(known, overruled);
    if (!layout) this.#addDeviceTime();
    this.parts.push(...known, ...mapped);
    if (!mapping.attributes || (isPlain && !usesMapping)) this.#addOthers();
  }

  has(field: number): boolean {
    return this.parts.some(({ spelling }) => spelling.field === field);
  }

  /** A mapping reads from `whole`, which for a GeoJSON point is the Feature. `messageKey` is its `$key`. */
  fill({ values, parts }: FoundFields, record: object, whole: object, messageKey?: string | null): void {
    for (let field = 0; field < FIELD_COUNT; field++) values[field] = undefined;
    for (const part of this.parts) {
      const { get } = part;
      const value = get ? get(part.isMapped ? whole : record, messageKey) : (record as JsonObject)[part.key];
      if (value === undefined) continue;
      values[part.spelling.field] = value;
      parts[part.spelling.field] = part;
    }
  }

  #partsOf({ fields = {}, ignores = [] }: PositionLayout): Part[] {
    for (const name of ignores) this.#used.add(this.#names.indexOf(name));
    return Object.entries(fields).flatMap(([ours, name]) => {
      const get = this.#take(name);
      return get ? [{ name, spelling: spellingOf(ours), key: '', get, isMapped: false }] : [];
    });
  }

  /**
   * Takes the surest name of each field. Where a mapping says that a field lies elsewhere, only our own name for it
   * stands in, or else the number of a row, called `id`, could pass for a vehicle.
   */
  #addUsualParts(known: Part[], mapped: Part[]): void {
    const taken = new Set(known.map(({ spelling }) => spelling.field));
    const candidates = this.#names
      .map((name, index) => ({ name, index, spelling: spellingOf(name) }))
      .filter(({ spelling }) => spelling.field !== FIELD.other)
      .sort((a, b) => a.spelling.rank - b.spelling.rank);
    for (const { name, index, spelling } of candidates) {
      const rival = mapped.find((part) => part.spelling.field === spelling.field);
      const standsIn = !this.isRow && (name === rival?.name || spelling.field > FIELD.other);
      if (taken.has(spelling.field) || (rival && !standsIn)) continue;
      taken.add(spelling.field);
      this.#used.add(index);
      this.parts.push({ name, spelling, key: this.isRow ? index : name, get: undefined, isMapped: false });
    }
  }

  /** Others mean something else by this name, so it is ours only in a position as we write one. */
  #addDeviceTime(): void {
    const name = 'deviceTime';
    if (![name, 'vehicleId', 'timestamp'].every((ours) => this.#names.includes(ours))) return;
    const index = this.#names.indexOf(name);
    if (this.#used.has(index)) return;
    this.#used.add(index);
    const spelling = { ...spellingOf(name), field: FIELD.deviceTime };
    this.parts.push({ name, spelling, key: this.isRow ? index : name, get: undefined, isMapped: false });
  }

  #addOthers(): void {
    for (const [name, source] of Object.entries(this.layout?.attributes ?? {})) {
      const get = this.#take(typeof source === 'string' ? source : source.percentOf);
      if (get) this.others.push({ name, get: typeof source === 'string' ? get : asPercent(get) });
    }
    for (const [index, given] of this.#names.entries()) {
      if (this.#used.has(index) || given === '' || isSecretName(given)) continue;
      const key = this.isRow ? index : given;
      const name = given.replace(/^attr(ibutes)?\./, '');
      this.others.push({ name, get: (record) => (record as JsonObject)[key] });
    }
  }

  /** A getter for a path of the layout, whose field then no longer becomes an attribute. */
  #take(path: string): Getter | undefined {
    const found = locate(this.#names, path, this.isRow);
    if (found) this.#used.add(found.index);
    return found?.get;
  }

  /** Which of the names a mapping reads from. */
  #indexesOf(mapping: Mapping): number[] {
    const indexes = placesOf(mapping).flatMap((place) =>
      typeof place === 'number'
        ? [place - 1]
        : [this.#names.indexOf(place), this.#names.indexOf(place.split('.')[0])],
    );
    return indexes.filter((index) => index >= 0);
  }
}

const plainNames = new WeakMap<readonly string[], Map<string, number>>();

/** Finds a path of a layout among a record's names. A path into a nested object is `isNested`, and may lead nowhere. */
export function locate(
  names: readonly string[],
  path: string,
  isRow: boolean,
): { index: number; get: Getter; isNested: boolean } | undefined {
  let indexes = plainNames.get(names);
  if (!indexes) {
    indexes = new Map(names.map((name, index) => [plainName(name), index]));
    plainNames.set(names, indexes);
  }
  const index = indexes.get(plainName(path));
  if (index !== undefined) {
    const key = isRow ? index : names[index];
    return { index, get: (record) => (record as JsonObject)[key], isNested: false };
  }
  const root = isRow || !path.includes('.') ? -1 : names.indexOf(path.split('.')[0]);
  return root < 0 ? undefined : { index: root, get: pathGetter(path), isNested: true };
}

/** A share below 0 means that it is not known. */
function asPercent(get: Getter): Getter {
  return (record) => {
    const share = Number(get(record) ?? -1);
    return share >= 0 ? Math.round(share * 100) : undefined;
  };
}
