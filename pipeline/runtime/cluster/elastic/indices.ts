import type { RecordType } from '../../../../schemas/records/record.ts';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { DAY_MS } from '../../../text/day.ts';
import type { Connection } from './connection.ts';
import { mappingOf } from './documents.ts';
import { COPY_KINDS, indexKindOf, type NamedTemplate, templateFor } from './templates.ts';

/** Earlier times come from unset clocks. They share this day's index, as each index costs a shard. */
const FIRST_DAY = Date.UTC(1999, 11, 31) / DAY_MS;
const DATE_SUFFIX = /^-(\d{4})\.(\d\d)(?:\.(\d\d))?$/;

type Period = ClusterSettings['indexPeriod'];

export interface Index {
  kind: string;
  name: string;
}

export interface StoredIndex extends Index {
  aliases: string[];
}

interface DatedPeriod {
  month: string;
  period: Period;
  /** Everything in it is dated before this. */
  endMs: number;
}

/** Names the indices under one prefix, and finds them. */
export class Indices {
  readonly kinds: string[];
  readonly #records: readonly RecordType[];
  readonly #upToDate = new Set<RecordType>();
  readonly #connection: Connection;
  readonly #prefix: string;
  readonly #positionsPeriod: Period;
  #periodsByMonth: Map<string, Period> | undefined;

  constructor(
    connection: Connection,
    { prefix, indexPeriod }: ClusterSettings,
    records: readonly RecordType[],
  ) {
    this.kinds = [...records.map(indexKindOf), ...COPY_KINDS];
    this.#records = records;
    this.#connection = connection;
    this.#prefix = prefix;
    this.#positionsPeriod = indexPeriod;
  }

  recordOf(kind: string): RecordType | undefined {
    return this.#records.find((record) => indexKindOf(record) === kind);
  }

  template(kind: string): NamedTemplate {
    return templateFor(this.#prefix, kind, this.recordOf(kind));
  }

  /** The name for all indices of a kind. For dated ones it is an alias, as a wildcard could match another prefix's. */
  whole(kind: string): Index {
    return { kind, name: `${this.#prefix}-${kind}` };
  }

  /** Holds the periods that have no index of their own. */
  shared(kind: string): Index {
    return { kind, name: `${this.whole(kind).name}-other` };
  }

  /** Gives the function from a document's time to its index, for one batch. */
  async chooser(record: RecordType): Promise<(timeMs: number) => Index> {
    const kind = indexKindOf(record);
    if (!this.#upToDate.has(record)) await this.#addNewFields(record);
    const periodOf = kind === 'positions' ? await this.#positionsPeriods() : (): Period => 'month';
    const byDay = new Map<number, Index>();
    return (timeMs) => {
      const day = Math.max(FIRST_DAY, Math.floor(timeMs / DAY_MS));
      let index = byDay.get(day);
      if (!index) {
        const date = new Date(day * DAY_MS).toISOString().slice(0, 10).replaceAll('-', '.');
        const month = date.slice(0, 7);
        index = { kind, name: `${this.whole(kind).name}-${periodOf(month) === 'day' ? date : month}` };
        byDay.set(day, index);
      }
      return index;
    };
  }

  /** Undefined if the name has no date. */
  periodOf({ kind, name }: Index): DatedPeriod | undefined {
    const [, year, month, day] = DATE_SUFFIX.exec(name.slice(this.whole(kind).name.length)) ?? [];
    if (year === undefined) return undefined;
    const endMs = day ? Date.UTC(+year, +month - 1, +day + 1) : Date.UTC(+year, +month);
    return { month: `${year}.${month}`, period: day ? 'day' : 'month', endMs };
  }

  async list(kind: string): Promise<StoredIndex[]> {
    const undated = [this.whole(kind).name, this.shared(kind).name];
    const { indices } = await this.#connection.send((client, options) =>
      client.indices.resolveIndex({ name: `${undated[0]}*`, expand_wildcards: ['open', 'closed'] }, options),
    );
    return indices
      .map(({ name, aliases = [] }) => ({ kind, name, aliases }))
      .filter((index) => undated.includes(index.name) || this.periodOf(index));
  }

  /** A template applies only to new indices. Without this, a field that was declared since could not be searched. */
  async #addNewFields(record: RecordType): Promise<void> {
    const { name } = this.whole(indexKindOf(record));
    const found = await this.#connection.read(name, (client, options) =>
      client.indices.getMapping({ index: name }, options),
    );
    for (const [index, { mappings }] of Object.entries(found ?? {})) {
      const missing = Object.entries(mappingOf(record)).filter(([field]) => !mappings.properties?.[field]);
      if (missing.length === 0) continue;
      const properties = Object.fromEntries(missing) as typeof mappings.properties;
      await this.#connection.send((client, options) =>
        client.indices.putMapping({ index, properties }, options),
      );
    }
    this.#upToDate.add(record);
  }

  /** A month keeps the period that it began with. Otherwise a position resent after the setting changed would be stored twice. */
  async #positionsPeriods(): Promise<(month: string) => Period> {
    this.#periodsByMonth ??= new Map(
      (await this.list('positions'))
        .flatMap(({ name, aliases }) => [name, ...aliases])
        .flatMap((name) => this.periodOf({ kind: 'positions', name }) ?? [])
        .map(({ month, period }) => [month, period]),
    );
    return (month) => this.#periodsByMonth?.get(month) ?? this.#positionsPeriod;
  }
}
