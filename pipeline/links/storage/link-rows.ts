import { KEY_SEPARATOR, NO_OWNER } from '../../../schemas/keys.ts';
import type { Link, StoredLink } from '../../../schemas/link.ts';
import { maySee } from '../../access/access.ts';
import { hashedKey, scanAll } from '../../notify/rows.ts';
import type { RowChange, Store } from '../../ports/store.ts';

/** Keyed by id. */
const LINKS = 'links';
/** Each link's id is filed under its owner and under what it follows, in the order of their making. */
const INDEX = 'link-index';
const KEYS_PER_COUNT = 2000;

/** Which links to read. An undefined owner matches every owner. */
export type LinkScope = Pick<Link, 'owner' | 'vehicleId' | 'orderId'>;

export interface FiledLink {
  link: StoredLink;
  /** Where it is within the scope that was read. */
  place: string;
}

export async function readLink(store: Store, id: string): Promise<StoredLink | undefined> {
  const [text] = await store.get(LINKS, [id]);
  return text === undefined ? undefined : JSON.parse(text);
}

export async function saveLinks(store: Store, links: readonly StoredLink[]): Promise<void> {
  await store.write(links.flatMap(rowsOf));
}

export async function deleteLinks(store: Store, links: readonly StoredLink[]): Promise<void> {
  if (links.length > 0) await store.write(links.flatMap(rowsOf).map((row) => ({ ...row, value: null })));
}

/** Some at a time, each owner's newest first. The caller may delete those that it is given. */
export async function* scanLinks(
  store: Store,
  scope: LinkScope,
  afterPlace?: string,
): AsyncGenerator<FiledLink[]> {
  const prefix = prefixOf(scope);
  const after = afterPlace === undefined ? undefined : prefix + afterPlace;
  for await (const rows of scanAll(store, INDEX, { prefix, after, descending: true })) {
    const texts = await store.get(
      LINKS,
      rows.map(({ value }) => value),
    );
    yield texts
      .flatMap((text, index) =>
        text ? { link: JSON.parse(text), place: rows[index].key.slice(prefix.length) } : [],
      )
      .filter(({ link }) => maySee(scope, link.owner));
  }
}

export async function countLinks(store: Store, owner = NO_OWNER): Promise<number> {
  let count = 0;
  for await (const rows of scanAll(store, INDEX, { prefix: prefixOf({ owner }) }, KEYS_PER_COUNT))
    count += rows.length;
  return count;
}

/** Deletes a vehicle's links: those of one owner, or everybody's. */
export async function eraseLinks(store: Store, vehicleId: string, owner: string | undefined): Promise<void> {
  for await (const filed of scanLinks(store, { vehicleId, owner }))
    await deleteLinks(
      store,
      filed.map(({ link }) => link),
    );
}

function rowsOf(link: StoredLink): RowChange[] {
  const { id, owner = NO_OWNER, createdAt } = link;
  const indexRows = [prefixOf({ owner }), prefixOf(link)].map((prefix) => ({
    table: INDEX,
    key: prefix + createdAt + id,
    value: id,
  }));
  return [{ table: LINKS, key: id, value: JSON.stringify(link) }, ...indexRows];
}

/** On a cluster a deleted row's key stays in Kafka for a while, so no key holds a vehicle's id. */
function prefixOf({ owner, vehicleId, orderId }: LinkScope): string {
  if (vehicleId !== undefined) return ['vehicle', hashedKey(vehicleId), ''].join(KEY_SEPARATOR);
  if (orderId !== undefined) return ['order', hashedKey(orderId), ''].join(KEY_SEPARATOR);
  return ['owner', ...(owner === undefined ? [] : [owner]), ''].join(KEY_SEPARATOR);
}
