import { randomUUID } from 'node:crypto';
import { type Connection, ElasticFailure } from './connection.ts';
import type { Index, Indices, StoredIndex } from './indices.ts';
import type { Placement } from './placement.ts';

/**
 * A lease is an alias through which an index is written. Its name is never used twice, and an erasure first removes
 * every lease. A worker takes a lease, confirms that it still holds its partition, and only then writes. So whatever a
 * frozen worker sends after its successor's erasure names an alias that is gone, and the server refuses it.
 */
export class Leases {
  readonly #connection: Connection;
  readonly #indices: Indices;
  readonly #placement: Placement;
  readonly #held = new Map<string, string>();

  constructor(connection: Connection, indices: Indices, placement: Placement) {
    this.#connection = connection;
    this.#indices = indices;
    this.#placement = placement;
  }

  /** Gives the alias for each name. It makes the indices that are missing. */
  async take(wanted: readonly Index[]): Promise<Map<string, string>> {
    const leases = new Map<string, string>();
    const missing: Index[] = [];
    for (const index of wanted) {
      const lease = this.#held.get(index.name);
      if (lease) leases.set(index.name, lease);
      else missing.push(index);
    }
    if (missing.length === 0) return leases;
    const homes = await this.#placement.place(missing);
    for (const { name } of missing) {
      const lease = await this.#leaseOf(homes.get(name) as StoredIndex);
      leases.set(name, lease);
      this.#held.set(name, lease);
    }
    return leases;
  }

  /** For when the server no longer knows a lease. */
  forget(): void {
    this.#held.clear();
  }

  async revoke(kinds: readonly string[]): Promise<void> {
    const stored = await Promise.all(kinds.map((kind) => this.#indices.list(kind)));
    const actions = stored
      .flat()
      .filter(findLease)
      .map(({ name }) => ({ remove: { index: name, alias: `${name}.write-*` } }));
    if (actions.length === 0) return;
    try {
      const { acknowledged } = await this.#connection.send((client, options) =>
        client.indices.updateAliases({ actions }, options),
      );
      if (!acknowledged) throw new ElasticFailure('did not remove an alias from all of its nodes in time.');
    } catch (error) {
      // Another erasure has removed them all.
      if ((error as ElasticFailure).fault?.type !== 'aliases_not_found_exception') throw error;
    }
    this.forget();
  }

  async #leaseOf(index: StoredIndex): Promise<string> {
    const { name, aliases } = index;
    if (!aliases.includes(`${name}.write`))
      throw new ElasticFailure(
        `has no alias ${name}.write: that index was not made from Fenceline's template.`,
      );
    const found = findLease(index);
    if (found) return found;
    const alias = `${name}.write-${randomUUID().slice(-12)}`;
    const actions = [{ add: { index: name, alias } }];
    await this.#connection.send((client, options) => client.indices.updateAliases({ actions }, options));
    aliases.push(alias);
    return alias;
  }
}

function findLease({ name, aliases }: StoredIndex): string | undefined {
  return aliases.find((alias) => alias.startsWith(`${name}.write-`));
}
