import type { Destination, Fence } from '../../schemas/fence.ts';
import type { ImportedFence } from '../../schemas/fence-import.ts';
import { channelOf, isSameAddress } from '../notify/routing.ts';
import type { JsonObject } from '../text/values.ts';
import { showDestination } from './fences.ts';

/** The stored fence with what a file states about it, not yet checked. */
export function mergeFence(stored: Fence, imported: Fence, unstated: ImportedFence['unstated']): JsonObject {
  const stated = Object.entries(imported).filter(([field]) => !(unstated as string[]).includes(field));
  // These say together where the fence is: a circle that becomes a polygon loses its radius.
  const { geometry, everywhere, around, radiusMeters } = imported;
  const merged: JsonObject = {
    ...stored,
    ...Object.fromEntries(stated),
    geometry,
    everywhere,
    around,
    radiusMeters,
  };
  if (!around) merged.maxAgeSeconds = undefined;
  if (imported.properties) merged.properties = { ...stored.properties, ...imported.properties };
  if (imported.notify && stored.notify && unstated.includes('otherRecipients'))
    merged.notify = mergeRecipients(stored.notify, imported.notify);
  return merged;
}

/**
 * A `notify_email` column says whom to e-mail, and nothing about texts. Nor can it hold a recipient's own settings,
 * such as `types`, so a recipient who is named again keeps them.
 */
function mergeRecipients(stored: Destination[], named: Destination[]): Destination[] {
  const isSame = (old: Destination, next: Destination): boolean =>
    [old, showDestination(old)].some((form) => isSameAddress(form, next));
  const channels = named.map(channelOf);
  const kept = stored.filter(
    (old) => !channels.includes(channelOf(old)) || named.some((next) => isSame(old, next)),
  );
  return [...kept, ...named.filter((next) => !kept.some((old) => isSame(old, next)))];
}
