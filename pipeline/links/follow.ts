import type { LinkView, StoredLink } from '../../schemas/link.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Context } from '../stream/context.ts';
import { isoTime } from '../text/iso-text.ts';
import { isPlaced } from '../vehicles/last-position.ts';
import { checkLinks, type LiveLink } from './link-life.ts';
import { readLink } from './storage/link-rows.ts';
import { linkIdOf } from './token.ts';

/** What the holder of a token may see now. */
export async function followLink(context: Context, token: string | undefined): Promise<LinkView> {
  const { vehicleId, expiresAt } = await openLink(context, token);
  const [last] = vehicleId === undefined ? [] : await context.runtime.cells.lastPositions([vehicleId]);
  if (!isPlaced(last)) return { position: null, expiresAt };
  const { latitude, longitude, timeMs } = last.jumpedFrom ?? last;
  return { position: { latitude, longitude, timestamp: isoTime(timeMs) }, expiresAt };
}

/** The refusal is the same whatever ended the link, since that would tell of the order or the vehicle. */
export async function openLink(
  context: Context,
  token: string | undefined,
): Promise<LiveLink & Pick<StoredLink, 'expiresAt'>> {
  if (!token)
    throw new Refusal(
      'unauthenticated',
      'Send the link\'s token in the header "Authorization: Bearer TOKEN".',
    );
  const link = await readLink(context.runtime.store, linkIdOf(token));
  const [live] = link ? await checkLinks(context, [link]) : [];
  if (!link || !live) throw new Refusal('not-found', 'This link has ended, or never existed.');
  return { ...live, expiresAt: link.expiresAt };
}
