import type { Destination, Fence } from '../../schemas/fence.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Access, ADMIN, actingAs, maySee } from '../access/access.ts';
import { RULES } from '../geofence/rules/all.ts';
import { deliveryWarnings } from '../notify/deliveries.ts';
import { showAddress } from '../notify/delivery-view.ts';
import { withoutLogin, withSavedSecrets } from '../notify/read-destination.ts';
import { findFence } from '../search/find-fence.ts';
import type { Context } from '../stream/context.ts';
import { readItems } from '../text/items.ts';
import { isObject, show } from '../text/values.ts';
import { fenceEntry } from './catalogue-records.ts';
import { awaitJudged, editCatalogue } from './edit-catalogue.ts';
import { checkFenceLimits } from './fence-limits.ts';
import { withFenceLocks } from './fence-locks.ts';
import type { LiveFence } from './live-fence.ts';
import { checkPreconditions, etagOf, type Preconditions } from './preconditions.ts';
import { listFences, readFence } from './read-fence.ts';
import { tetherCenters } from './tethers.ts';

const MAX_WARNINGS = 20;

export interface SavedFences {
  fences: Fence[];
  /** Why a fence that was saved may not do what its owner expects. */
  warnings: string[];
  /** Given if one fence was saved. */
  etag?: string;
}

/** The one fence that a PUT is for. */
export interface Target {
  id: string;
  preconditions: Preconditions;
}

/** Saves all the fences of a document or none. One with the id of an earlier fence replaces it. */
export async function saveFences(
  context: Context,
  access: Access,
  document: unknown,
  target?: Target,
): Promise<SavedFences> {
  const values = listFences(document);
  if (target && values.length > 1) throw new Refusal('invalid', 'PUT takes one fence. POST many.');
  await awaitJudged(context);
  const { fences, warnings } = await readSentFences(context, access, values, target?.id);
  const etag = await withFenceLocks(context, fences, async () => {
    await context.syncCatalogue();
    if (target) checkPreconditions(target.preconditions, target.id, storedFence(context, fences[0]));
    for (const fence of fences) {
      const stored = fence.notify && storedFence(context, fence)?.definition;
      keepSecrets(fence, stored);
      if (losesSecret(fence, stored))
        warnings.push(`A webhook of ${show(fence.id)} has a new URL and no secret, so it is sent unsigned.`);
    }
    await checkFenceLimits(context, fences);
    await editCatalogue(context, fences.map(fenceEntry));
    const saved = fences.length === 1 ? storedFence(context, fences[0]) : undefined;
    return saved && etagOf(saved);
  });
  return {
    fences: fences.map((fence) => showFence(fence, access)),
    warnings: warningsFor(context, fences, warnings),
    etag,
  };
}

/** Checks the fences of a request, and gives each its owner. */
export async function readSentFences(
  context: Context,
  access: Access,
  values: readonly unknown[],
  id?: string,
): Promise<SavedFences> {
  await context.syncCatalogue();
  const centers = await tetherCenters(context, values);
  const seen = new Set<string>();
  const warnings = new Set<string>();
  const fences = await readItems(values, 'fence', (value) => {
    const fence = readFence(withoutWarnings(value), {
      timeZone: context.settings.timeZone,
      fallbackId: id,
      lastPosition: (vehicleId) =>
        maySee(access, context.catalogue.profileOf(vehicleId).owner) ? centers.get(vehicleId) : undefined,
      warn: (warning) => warnings.add(warning),
    });
    if (id !== undefined && fence.id !== id) {
      throw new Refusal('invalid', `id is ${show(fence.id)} in the body, but ${show(id)} in the path.`, 'id');
    }
    const { owner } = actingAs(access, fence.owner);
    if (owner !== undefined) fence.owner = owner;
    const key = (owner ?? NO_OWNER) + KEY_SEPARATOR + fence.id;
    if (seen.has(key)) throw new Refusal('invalid', `id ${show(fence.id)} is used twice.`, 'id');
    seen.add(key);
    return fence;
  });
  return { fences, warnings: [...warnings] };
}

export function storedFence({ catalogue }: Context, { owner = NO_OWNER, id }: Fence): LiveFence | undefined {
  return catalogue.fence(owner, id);
}

export async function getFence(
  context: Context,
  access: Access,
  id: string,
): Promise<{ fence: Fence; etag: string }> {
  await context.syncCatalogue();
  const stored = findFence(context, access, id);
  return { fence: showFence(stored.definition, access), etag: etagOf(stored) };
}

export async function deleteFence(
  context: Context,
  access: Access,
  { id, preconditions }: Target,
): Promise<void> {
  await awaitJudged(context);
  await withFenceLocks(context, [{ owner: access.owner, id }], async () => {
    await context.syncCatalogue();
    const stored = findFence(context, access, id);
    const { owner } = stored;
    // Otherwise an admin who repeats a delete would take an owner's fence of the same id.
    if (owner !== (access.owner ?? NO_OWNER)) {
      const message = `The fence ${show(id)} is ${show(owner)}'s. Say so with ?owner=.`;
      throw new Refusal('conflict', message, 'owner');
    }
    checkPreconditions(preconditions, id, stored);
    await editCatalogue(context, [{ kind: 'fence', owner, id }]);
  });
}

/** A fence without its secrets. Some webhooks carry a token in their URL, which a viewer does not get either. */
export function showFence(fence: Fence, { role }: Access = ADMIN): Fence {
  const notify = fence.notify?.map(showDestination);
  if (!notify) return fence;
  const masked = (shown: Destination): Destination =>
    shown.webhook ? { ...shown, webhook: showAddress(shown) } : shown;
  return { ...fence, notify: role === 'viewer' ? notify.map(masked) : notify };
}

export function showDestination({ secret: _secret, ...destination }: Destination): Destination {
  return destination.webhook ? { ...destination, webhook: withoutLogin(destination.webhook) } : destination;
}

/** Secrets are never read back, so a fence that is read, edited and saved comes without them. */
export function keepSecrets(fence: Fence, stored: Fence | undefined): void {
  if (fence.notify)
    fence.notify = fence.notify.map((destination) => withSavedSecrets(destination, stored?.notify));
}

function losesSecret({ notify = [] }: Fence, stored: Fence | undefined): boolean {
  const before = stored?.notify ?? [];
  const isIn = (destinations: Destination[], { webhook }: Destination): boolean =>
    destinations.some((other) => other.webhook === webhook);
  return (
    before.some((old) => old.secret && !isIn(notify, old)) &&
    notify.some((added) => added.webhook && !added.secret && !isIn(before, added))
  );
}

/** The reply to a save can be sent back as it is. */
function withoutWarnings(value: unknown): unknown {
  if (!isObject(value) || value.warnings === undefined) return value;
  const { warnings: _warnings, ...fence } = value;
  return fence;
}

/** Adds to the warnings that reading the fences gave. */
export function warningsFor(
  { catalogue, settings }: Context,
  fences: readonly Fence[],
  fromReading: string[],
): string[] {
  const warnings = new Set(fromReading.slice(0, MAX_WARNINGS));
  for (const fence of fences) {
    if (warnings.size >= MAX_WARNINGS) break;
    for (const warning of deliveryWarnings(settings, fence)) warnings.add(warning);
    if (
      fence.everywhere &&
      fence.rule === 'watch' &&
      !fence.alarms &&
      !RULES.some(({ setting }) => (fence[setting] ?? false) !== false)
    )
      warnings.add(
        `${show(fence.id)} raises no alerts: everywhere has no enter or exit. Set a rule on it, or use keep-out with where.`,
      );
    const { owner, vehicles = [], around } = fence;
    const named = vehicles.concat(around?.vehicles ?? []);
    const stranger = owner && named.find((vehicleId) => catalogue.profileOf(vehicleId).owner !== owner);
    if (stranger)
      warnings.add(`${show(stranger)} is not a vehicle of ${show(owner)}, so the fence does not see it.`);
  }
  return [...warnings];
}
