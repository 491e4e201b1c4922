import type { RecordType } from '../../../../schemas/records/record.ts';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { DAY_MS } from '../../../text/day.ts';
import { type Connection, ElasticFailure } from './connection.ts';
import { mappingOf } from './documents.ts';
import { COPY_KINDS, indexKindOf, installTemplate } from './templates.ts';

/** Earlier times come from unset clocks. They share this day's index, as each index costs a shard. */
const FIRST_DAY = Date.UTC(1999, 11, 31) / DAY_MS;
const DATE_SUFFIX = /^(\d{4})\.(\d\d)(?:\.(\d\d))?$/;

type Period = ClusterSettings['indexPeriod'];

export interface Index {
  kind: string;
  name: string;
}

export interface DatedIndex extends Index {
  month: string;
  period: Period;
  /** Everything in it is dated before this. */
  endMs: number;
}

/** Names the indices under one prefix, and makes them. */
export class Indices {
  readonly kinds: string[];
  readonly #records: readonly RecordType[];
  readonly #upToDate = new Set<RecordType>();
  readonly #connection: Connection;
  readonly #prefix: string;
  readonly #positionsPeriod: Period;
  #periodsByMonth: Map<string, Period> | undefined;
  readonly #creating = new Map<string, Promise<void>>();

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

  /** Installs a kind's template, and resolves to a line for the user. */
  install(kind: string): Promise<string> {
    return installTemplate(this.#connection, this.#prefix, kind, this.recordOf(kind));
  }

  /** The name for all indices of a kind. For dated ones it is an alias, as a wildcard could match another prefix's. */
  whole(kind: string): Index {
    return { kind, name: `${this.#prefix}-${kind}` };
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

  async list(kind: string): Promise<DatedIndex[]> {
    const stem = `${this.whole(kind).name}-`;
    const { indices } = await this.#connection.send((client, options) =>
      client.indices.resolveIndex({ name: `${stem}*`, expand_wildcards: ['open', 'closed'] }, options),
    );
    return indices.flatMap(({ name }): DatedIndex[] => {
      const [, year, month, day] = DATE_SUFFIX.exec(name.slice(stem.length)) ?? [];
      if (year === undefined) return [];
      const endMs = day ? Date.UTC(+year, +month - 1, +day + 1) : Date.UTC(+year, +month);
      return [{ kind, name, month: `${year}.${month}`, period: day ? 'day' : 'month', endMs }];
    });
  }

  /** Installs the template, then makes the index from it. Calls that overlap share the work. */
  create(index: Index): Promise<void> {
    let creating = this.#creating.get(index.name);
    if (!creating) {
      creating = this.#create(index).finally(() => this.#creating.delete(index.name));
      this.#creating.set(index.name, creating);
    }
    return creating;
  }

  async #create({ kind, name }: Index): Promise<void> {
    await this.install(kind);
    try {
      await this.#connection.send((client, options) => client.indices.create({ index: name }, options));
    } catch (error) {
      if (!(error instanceof ElasticFailure && error.fault?.type === 'resource_already_exists_exception')) {
        throw error;
      }
    }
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
    this.#periodsByMonth ??= new Map((await this.list('positions')).map((it) => [it.month, it.period]));
    return (month) => this.#periodsByMonth?.get(month) ?? this.#positionsPeriod;
  }
}
