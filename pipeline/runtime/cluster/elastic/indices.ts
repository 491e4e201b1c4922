import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { DAY_MS } from '../../../text/day.ts';
import { type Connection, ElasticFailure } from './connection.ts';
import { type DatedKind, type IndexKind, installTemplate } from './templates.ts';

/** Earlier times come from unset clocks. They share this day's index, as each index costs a shard. */
const FIRST_DAY = Date.UTC(1999, 11, 31) / DAY_MS;
const DATE_SUFFIX = /^(\d{4})\.(\d\d)(?:\.(\d\d))?$/;

type Period = ClusterSettings['indexPeriod'];

export interface Index {
  kind: IndexKind;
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
  readonly #connection: Connection;
  readonly #prefix: string;
  readonly #positionsPeriod: Period;
  #periodsByMonth: Map<string, Period> | undefined;
  readonly #creating = new Map<string, Promise<void>>();

  constructor(connection: Connection, { prefix, indexPeriod }: ClusterSettings) {
    this.#connection = connection;
    this.#prefix = prefix;
    this.#positionsPeriod = indexPeriod;
  }

  /** All of a kind: an alias for the dated ones, since a wildcard could match another prefix's indices. */
  whole(kind: IndexKind): Index {
    return { kind, name: `${this.#prefix}-${kind}` };
  }

  /** Gives the function from a document's time to its index, for one batch. */
  async chooser(kind: DatedKind): Promise<(timeMs: number) => Index> {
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

  async list(kind: DatedKind): Promise<DatedIndex[]> {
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
    await installTemplate(this.#connection, this.#prefix, kind);
    try {
      await this.#connection.send((client, options) => client.indices.create({ index: name }, options));
    } catch (error) {
      if (!(error instanceof ElasticFailure && error.fault?.type === 'resource_already_exists_exception')) {
        throw error;
      }
    }
  }

  /** A month keeps the period that it began with, or a change of the setting would store a resend twice. */
  async #positionsPeriods(): Promise<(month: string) => Period> {
    this.#periodsByMonth ??= new Map((await this.list('positions')).map((it) => [it.month, it.period]));
    return (month) => this.#periodsByMonth?.get(month) ?? this.#positionsPeriod;
  }
}
