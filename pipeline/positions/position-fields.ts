import type { Mapping } from '../../schemas/mapping.ts';
import { FIELD, type Spelling, spellingOf } from '../text/field-names.ts';
import { isObject, type JsonObject } from '../text/values.ts';
import { type Getter, gettersOf } from './mapping.ts';

const REMEMBERED_PLACES = 64;
const UNSET = 2 ** 30 - 1;

// Records from one source name the same fields in the same order, so the last record's plan nearly always fits.
const namesByPlace: string[] = new Array(REMEMBERED_PLACES).fill('');
const spellingsByPlace: Spelling[] = new Array(REMEMBERED_PLACES).fill(spellingOf(''));
const plans = new WeakMap<Mapping, MappedField[]>();

interface MappedField {
  name: string;
  spelling: Spelling;
  get: Getter;
}

/** The parts of one position as they were found, not yet checked. It is refilled for each position. */
export class PositionFields {
  /** By `FIELD` number. */
  readonly values: unknown[] = Object.values(FIELD).map(() => undefined);
  speedFactor: number | undefined;
  accuracyFactor: number | undefined;
  readonly #ranks: number[] = Object.values(FIELD).map(() => UNSET);

  /** Takes the fields that go by a usual name. */
  fill(record: JsonObject): void {
    const { values } = this;
    const ranks = this.#ranks;
    for (let field = 0; field < FIELD.other; field++) {
      values[field] = undefined;
      ranks[field] = UNSET;
    }
    let place = 0;
    for (const name in record) {
      if (namesByPlace[place] !== name) {
        namesByPlace[place] = name;
        spellingsByPlace[place] = spellingOf(name);
      }
      const spelling = spellingsByPlace[place];
      place = (place + 1) % REMEMBERED_PLACES;
      if (spelling.field === FIELD.other || spelling.rank >= ranks[spelling.field]) continue;
      ranks[spelling.field] = spelling.rank;
      this.set(spelling, record[name]);
    }
  }

  /** Where a mapped source is absent only our own name stands in for it, so both shapes can share a topic. */
  map(mapping: Mapping, record: unknown, key?: string | null): void {
    for (const { name, spelling, get } of planOf(mapping)) {
      const found = get(record, key);
      if (found !== undefined) this.set(spelling, found);
      else if (spelling.field !== FIELD.speed) this.set(spelling, (record as JsonObject)[name]);
    }
  }

  set({ field, factor }: Spelling, value: unknown): void {
    this.values[field] = value;
    if (field === FIELD.speed) this.speedFactor = factor;
    else if (field === FIELD.accuracy) this.accuracyFactor = factor;
  }
}

/** A record's fields that are no part of a position, gathered with its attributes. */
export function othersAsAttributes(record: JsonObject): JsonObject {
  const others = Object.entries(record).filter(([name]) => spellingOf(name).field === FIELD.other);
  return { ...Object.fromEntries(others), ...(isObject(record.attributes) ? record.attributes : {}) };
}

function planOf(mapping: Mapping): MappedField[] {
  let plan = plans.get(mapping);
  if (!plan) {
    plan = gettersOf(mapping).map(([name, get]) => ({ name, spelling: spellingOf(name), get }));
    plans.set(mapping, plan);
  }
  return plan;
}
