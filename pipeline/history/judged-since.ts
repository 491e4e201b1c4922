import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { TimeOnSiteQuery } from '../../schemas/report.ts';
import { type Access, maySee } from '../access/access.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import type { RowChange, Store } from '../ports/store.ts';
import type { TimeRange } from '../search/filters.ts';
import type { Context } from '../stream/context.ts';

/** For each fence, the ranges that look-backs have covered. */
const TABLE = 'looked-back';
const FENCES_PER_READ = 1000;
const MAX_RANGES = 100;

type Range = [fromMs: number, toMs: number];

/** Gives the change that records a look-back. */
export async function noteLookedBack(
  store: Store,
  fence: LiveFence,
  { fromMs, toMs }: Required<TimeRange>,
): Promise<RowChange> {
  const key = keyOf(fence);
  const [text] = await store.get(TABLE, [key]);
  const added: Range = [fromMs, toMs];
  const apart: Range[] = [];
  for (const range of rangesIn(text, fence)) {
    if (range[0] > toMs || range[1] < fromMs) apart.push(range);
    else added.splice(0, 2, Math.min(added[0], range[0]), Math.max(added[1], range[1]));
  }
  const ranges = [...apart.slice(1 - MAX_RANGES), added];
  return { table: TABLE, key, value: JSON.stringify({ createdAtMs: fence.createdAtMs, ranges }) };
}

/** The time from which all of a report's fences have been judged. Undefined if that covers the report's range. */
export async function judgedSinceMs(
  { catalogue, runtime }: Context,
  access: Access,
  { fenceId, vehicleId, type = 'visit' }: TimeOnSiteQuery,
  { fromMs = 0, toMs = Infinity }: TimeRange,
): Promise<number | undefined> {
  const owners: (string | undefined)[] = access.owner === undefined ? [undefined] : [access.owner, NO_OWNER];
  const isInReport = (id: string): boolean =>
    (vehicleId?.includes(id) ?? true) && maySee(access, catalogue.profileOf(id).owner);
  const fences: LiveFence[] = [];
  const pacer = new Pacer();
  for (const owner of fenceId === undefined ? owners : [undefined]) {
    for (const fence of fenceId === undefined ? catalogue.fences(owner) : catalogue.fencesWithId(fenceId)) {
      if (pacer.isDue()) await pacer.pause();
      if (fence.createdAtMs <= fromMs || (fence.rule === 'watch') !== (type === 'visit')) continue;
      if (access.owner !== undefined && !owners.includes(fence.owner)) continue;
      fences.push(fence);
    }
  }
  let sinceMs = fromMs;
  // A look-back only makes a fence's time earlier, so the search can end at the first fence that is old enough.
  fences.sort((a, b) => b.createdAtMs - a.createdAtMs);
  for (let start = 0; fences[start]?.createdAtMs > sinceMs; start += FENCES_PER_READ) {
    // This test unpacks a fence's definition, so it is left until the search comes to that fence.
    const some = fences
      .slice(start, start + FENCES_PER_READ)
      .filter((fence) => mayConcern(fence, isInReport));
    if (pacer.isDue(FENCES_PER_READ)) await pacer.pause();
    if (some.length === 0) continue;
    for (const [place, text] of (await runtime.store.get(TABLE, some.map(keyOf))).entries()) {
      const { createdAtMs } = some[place];
      const neededMs = Math.min(createdAtMs, toMs);
      const covering = rangesIn(text, some[place]).find(
        ([startMs, endMs]) => startMs < neededMs && endMs >= neededMs,
      );
      sinceMs = Math.max(sinceMs, covering?.[0] ?? createdAtMs);
    }
  }
  return sinceMs > fromMs ? sinceMs : undefined;
}

/** It does not go by tags, since the key may not be allowed to know a vehicle's. */
function mayConcern(
  { definition: { vehicles, tags } }: LiveFence,
  isInReport: (vehicleId: string) => boolean,
): boolean {
  return tags !== undefined || (vehicles?.some(isInReport) ?? true);
}

/** A row may be left from an earlier fence with the same id. */
function rangesIn(text: string | undefined, fence: LiveFence): Range[] {
  const stored = text === undefined ? undefined : JSON.parse(text);
  return stored?.createdAtMs === fence.createdAtMs ? stored.ranges : [];
}

function keyOf({ owner, id }: LiveFence): string {
  return owner + KEY_SEPARATOR + id;
}
