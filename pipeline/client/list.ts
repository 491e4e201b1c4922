import type { Page } from '../../schemas/query.ts';
import type { Connection } from './connection.ts';

/** The matches of a query. Nothing is fetched until it is read, and `for await` reads page after page. */
export class List<Item> implements AsyncIterable<Item> {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #query: object;

  constructor(connection: Connection, path: string, query: object = {}) {
    this.#connection = connection;
    this.#path = path;
    this.#query = query;
  }

  /** The first page, or the one that a page's `next` names. */
  page(cursor?: string): Promise<Page<Item>> {
    return this.#connection.request('GET', this.#path, undefined, {
      query: { ...this.#query, ...(cursor && { cursor }) },
    });
  }

  async all(): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of this) items.push(item);
    return items;
  }

  async csv(): Promise<string> {
    return (
      await this.#connection.fetch('GET', this.#path, undefined, { query: { ...this.#query, format: 'csv' } })
    ).text();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    for (let page = await this.page(); ; page = await this.page(page.next)) {
      yield* page.items;
      if (page.next === null) return;
    }
  }
}
