import { randomBytes } from 'node:crypto';
import type { Key, KeyQuery, KeyRequest, ListedKey, StoredKey } from '../../schemas/key.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import type { Page } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Access, actingAs, hashKey, maySee } from '../access/access.ts';
import { hasExpired, readExpiry } from '../access/key-expiry.ts';
import { writeEntry } from '../fences/catalogue-records.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import { textTest } from '../search/text-match.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';

/** Makes a key and returns it. Only its hash is stored, so it can never be shown again. */
export async function createKey(
  context: Context,
  access: Access,
  request: KeyRequest,
): Promise<Key & { key: string }> {
  await context.syncCatalogue();
  const key = `fl_${randomBytes(24).toString('base64url')}`;
  const described: Key = {
    id: randomBytes(6).toString('hex'),
    ...request,
    owner: ownerOfKey(context, access, request),
    expiresAt:
      request.expiresAt === undefined
        ? access.expiresAt
        : readExpiry(request.expiresAt, context.settings.timeZone, access),
    createdAt: new Date().toISOString(),
  };
  await save(context, described.id, { ...described, hash: hashKey(key) });
  return { ...described, key };
}

export async function listKeys(context: Context, access: Access, query: KeyQuery): Promise<Page<ListedKey>> {
  await context.syncCatalogue();
  const [afterId = ''] = readCursor(query.cursor, ['string']) ?? [];
  const matches = context.catalogue
    .keys()
    .filter((key) => maySee(access, key.owner) && key.id > afterId && isWanted(key, query))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ hash: _hash, ...key }) => ({
      item: { ...key, expired: hasExpired(key) || undefined, current: key.id === access.id || undefined },
      key: [key.id],
    }));
  return toPage(matches, pageSize(query));
}

function isWanted(key: Key, { q, role, vehicleId }: KeyQuery): boolean {
  const holdsText = textTest(q) ?? (() => true);
  return (
    (role?.includes(key.role) ?? true) &&
    (vehicleId === undefined || key.vehicleId === vehicleId) &&
    (holdsText(key.id, key.name) || holdsText(key.owner ?? '', key.vehicleId))
  );
}

export async function revokeKey(context: Context, access: Access, id: string): Promise<void> {
  await context.syncCatalogue();
  if (!context.catalogue.keys().some((key) => key.id === id && maySee(access, key.owner))) {
    throw new Refusal('not-found', `There is no key ${show(id)}.`, 'id');
  }
  await save(context, id, undefined);
}

async function save(context: Context, id: string, value: StoredKey | undefined): Promise<void> {
  await context.runtime.log.append([writeEntry({ kind: 'key', id, value })]);
  await context.syncCatalogue();
}

function ownerOfKey(
  { catalogue }: Context,
  access: Access,
  { role, owner, vehicleId }: KeyRequest,
): string | undefined {
  if (access.role !== 'admin' && (role === 'admin' || role === 'owner')) {
    throw new Refusal('forbidden', `Only an admin can make an ${role} key.`, 'role');
  }
  const acting = actingAs(access, owner);
  if (role === 'admin' && acting.owner !== undefined) {
    throw new Refusal('invalid', 'An admin key has no owner: leave it out.', 'owner');
  }
  if (role === 'owner' && acting.owner === undefined) {
    throw new Refusal('invalid', 'An owner key needs owner.', 'owner');
  }
  if ((role === 'device') !== (vehicleId !== undefined)) {
    throw new Refusal('invalid', 'A device key needs vehicleId, and no other key takes it.', 'vehicleId');
  }
  if (vehicleId === undefined) return acting.owner;
  const vehicleOwner = catalogue.profileOf(vehicleId).owner;
  if (!maySee(acting, vehicleOwner)) {
    const message = `${show(acting.owner)} has no vehicle ${show(vehicleId)}. An admin gives a vehicle its owner.`;
    throw new Refusal('not-found', message, 'vehicleId');
  }
  return vehicleOwner === NO_OWNER ? undefined : vehicleOwner;
}
