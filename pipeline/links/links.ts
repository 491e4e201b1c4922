import { NO_OWNER } from '../../schemas/keys.ts';
import {
  LINK_LIMITS,
  type Link,
  type LinkQuery,
  type LinkRequest,
  type NewLink,
  type StoredLink,
} from '../../schemas/link.ts';
import type { Page } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { StoredRegistration } from '../../schemas/vehicle.ts';
import { type Access, maySee } from '../access/access.ts';
import { readExpiry } from '../access/key-expiry.ts';
import { isFinished } from '../dispatch/order-life.ts';
import { getOrder } from '../dispatch/orders.ts';
import { awaitJudged } from '../fences/edit-catalogue.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { DAY_MS } from '../text/day.ts';
import { isoTime } from '../text/iso-text.ts';
import { show } from '../text/values.ts';
import { findVehicle, noSuchVehicle } from '../vehicles/vehicles.ts';
import { checkLinks, dropEndedLinks } from './link-life.ts';
import { countLinks, deleteLinks, readLink, saveLinks, scanLinks } from './storage/link-rows.ts';
import { linkIdOf, newToken } from './token.ts';

type Subject = Pick<StoredLink, 'owner' | 'vehicleId' | 'tenureSinceMs' | 'orderId' | 'orderCreatedAt'>;

/** Makes a link. Its token is not stored, so it can never be shown again. */
export async function createLink(context: Context, access: Access, request: LinkRequest): Promise<NewLink> {
  const { store } = context.runtime;
  const expiresAt = expiryOfLink(context, access, request);
  const subject = await findSubject(context, access, request);
  const token = newToken();
  const createdAt = isoTime(Date.now());
  const link: StoredLink = { id: linkIdOf(token), ...subject, name: request.name, createdAt, expiresAt };
  // It is saved first and checked after. So neither an erasure nor other new links can slip in between the two.
  await saveLinks(store, [link]);
  try {
    await findSubject(context, access, request);
    await checkRoom(context, link.owner ?? NO_OWNER);
  } catch (error) {
    await deleteLinks(store, [link]);
    throw error;
  }
  // A browser sends the part after "#" to no server, so no log or referrer has it.
  const path = `/follow#${token}`;
  const { publicUrl } = context.settings;
  return { ...showLink(link), token, path, url: publicUrl && baseOf(publicUrl) + path };
}

/** Leaves out those that have ended. */
export async function listLinks(context: Context, { owner }: Access, query: LinkQuery): Promise<Page<Link>> {
  const { vehicleId, orderId } = query;
  if (vehicleId !== undefined && orderId !== undefined)
    throw new Refusal('invalid', 'Give vehicleId or orderId, not both.', 'orderId');
  const limit = pageSize(query);
  const [after] = (readCursor(query.cursor, ['string']) ?? []) as string[];
  const matches: { item: Link; key: string[] }[] = [];
  for await (const filed of scanLinks(context.runtime.store, { owner, vehicleId, orderId }, after)) {
    const live = await checkLinks(
      context,
      filed.map(({ link }) => link),
    );
    for (const [index, { link, place }] of filed.entries())
      if (live[index]) matches.push({ item: showLink(link), key: [place] });
    if (matches.length > limit) break;
  }
  return toPage(matches, limit);
}

export async function revokeLink({ runtime: { store } }: Context, access: Access, id: string): Promise<void> {
  const link = await readLink(store, id);
  if (!link || !maySee(access, link.owner))
    throw new Refusal('not-found', 'There is no link with this id.', 'id');
  await deleteLinks(store, [link]);
}

/** A link belongs to the owner of what it follows, even if an admin makes it. */
async function findSubject(
  context: Context,
  access: Access,
  { vehicleId, orderId }: LinkRequest,
): Promise<Subject> {
  if (orderId !== undefined && vehicleId === undefined) {
    const order = await getOrder(context, access, orderId);
    if (isFinished(order))
      throw new Refusal(
        'conflict',
        `Order ${show(orderId)} is ${order.status}, so there is nothing to follow.`,
        'orderId',
      );
    return { orderId, owner: order.owner, orderCreatedAt: order.createdAt };
  }
  if (vehicleId === undefined || orderId !== undefined)
    throw new Refusal('invalid', 'A link needs vehicleId or orderId, and not both.', 'vehicleId');
  // Its first position may have been accepted only a moment ago.
  if (!context.catalogue.registration(vehicleId)) await awaitJudged(context);
  await findVehicle(context, access, vehicleId);
  const registration: StoredRegistration | undefined = context.catalogue.registration(vehicleId);
  if (!maySee(access, registration?.owner)) throw noSuchVehicle(vehicleId);
  if (registration?.retired)
    throw new Refusal(
      'conflict',
      `Vehicle ${show(vehicleId)} is retired, so there is nothing to follow.`,
      'vehicleId',
    );
  return { vehicleId, owner: registration?.owner, tenureSinceMs: registration?.tenureSinceMs };
}

function expiryOfLink({ settings }: Context, maker: Access, { expiresAt }: LinkRequest): string {
  const nowMs = Date.now();
  if (expiresAt === undefined) {
    const usual = isoTime(nowMs + LINK_LIMITS.defaultHours * 3_600_000);
    return maker.expiresAt !== undefined && maker.expiresAt < usual ? maker.expiresAt : usual;
  }
  const expiry = readExpiry(expiresAt, settings.timeZone, maker);
  if (Date.parse(expiry) <= nowMs + LINK_LIMITS.maxDays * DAY_MS) return expiry;
  throw new Refusal(
    'invalid',
    `expiresAt must be within ${LINK_LIMITS.maxDays} days, but is ${expiry}.`,
    'expiresAt',
  );
}

async function checkRoom(context: Context, owner: string): Promise<void> {
  const hasRoom = async (): Promise<boolean> =>
    (await countLinks(context.runtime.store, owner)) <= LINK_LIMITS.perOwner;
  if (await hasRoom()) return;
  await dropEndedLinks(context, owner);
  if (await hasRoom()) return;
  throw new Refusal(
    'too-large',
    `An owner may have ${LINK_LIMITS.perOwner} links. Revoke some, or let them expire sooner.`,
  );
}

function baseOf(publicUrl: string): string {
  const { origin, pathname } = new URL(publicUrl);
  return origin + pathname.replace(/\/+$/, '');
}

function showLink({ tenureSinceMs: _tenure, orderCreatedAt: _created, ...link }: StoredLink): Link {
  return link;
}
