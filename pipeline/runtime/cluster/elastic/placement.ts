import { DAY_MS } from '../../../text/day.ts';
import { type Connection, ElasticFailure } from './connection.ts';
import type { Index, Indices, StoredIndex } from './indices.ts';
import { createIndex } from './templates.ts';

/** A period this recent always gets an index of its own. */
const RECENT_MS = 31 * DAY_MS;
/** Any other gets one only while its kind has fewer indices than this. Each index costs a shard. */
const MAX_INDICES = 24;
/** Another process has taken the name meanwhile, for an index or for an alias. */
const NAME_TAKEN = /resource_already_exists_exception|invalid_(index|alias)_name_exception/;
const MAX_ATTEMPTS = 30;

/**
 * Makes the indices that writes need, and bounds their number. The name of a period that gets no index becomes an
 * alias of the kind's shared index. The server gives a name out only once, so every process puts a resent or revised
 * document where its first copy is.
 */
export class Placement {
  readonly #connection: Connection;
  readonly #indices: Indices;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection, indices: Indices) {
    this.#connection = connection;
    this.#indices = indices;
  }

  /** Gives the index behind each name. Calls take turns, so that they do not all make the same index. */
  place(wanted: readonly Index[]): Promise<Map<string, StoredIndex>> {
    const placed = this.#turn.then(async () => {
      const homes = new Map<string, StoredIndex>();
      for (const kind of new Set(wanted.map((index) => index.kind))) {
        const names = new Set(wanted.filter((index) => index.kind === kind).map(({ name }) => name));
        for (const [name, home] of await this.#placeKind(kind, [...names])) homes.set(name, home);
      }
      return homes;
    });
    this.#turn = placed.catch(() => {});
    return placed;
  }

  async #placeKind(kind: string, names: string[]): Promise<Map<string, StoredIndex>> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const stored = await this.#indices.list(kind);
      const homes = new Map(
        stored.flatMap((index) => [index.name, ...index.aliases].map((name) => [name, index] as const)),
      );
      const missing = names.filter((name) => !homes.has(name));
      if (missing.length === 0) return homes;
      await this.#make(kind, missing, stored.length).catch((error) => {
        if (!NAME_TAKEN.test(error.message)) throw error;
      });
    }
    throw new ElasticFailure(
      `does not list the indices that were made for ${this.#indices.whole(kind).name}.`,
    );
  }

  async #make(kind: string, names: string[], indexCount: number): Promise<void> {
    const own = names.filter((name) => this.#isCurrent(kind, name));
    const others = names.filter((name) => !own.includes(name)).sort();
    while (others.length > 0 && indexCount + own.length < MAX_INDICES) own.push(others.pop() as string);
    for (const name of own) await this.#create({ kind, name });
    if (others.length === 0) return;
    const shared = this.#indices.shared(kind);
    await this.#create(shared);
    const actions = [{ add: { index: shared.name, aliases: others } }];
    await this.#connection.send((client, options) => client.indices.updateAliases({ actions }, options));
  }

  #isCurrent(kind: string, name: string): boolean {
    if (name === this.#indices.whole(kind).name) return true;
    const period = this.#indices.periodOf({ kind, name });
    // The period under way ends within a month too.
    return period !== undefined && Math.abs(period.endMs - Date.now()) <= RECENT_MS + DAY_MS;
  }

  async #create({ kind, name }: Index): Promise<void> {
    await createIndex(this.#connection, name, this.#indices.template(kind)).catch((error) => {
      if (error.fault?.type !== 'resource_already_exists_exception') throw error;
    });
  }
}
