import type { Fence } from '../../schemas/fence.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { NO_PROFILE, type Profile } from '../../schemas/records/profile.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Registration } from '../../schemas/vehicle.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';
import type { Catalogue } from './catalogue.ts';
import type { CatalogueEntry } from './catalogue-records.ts';
import { isFleetWide } from './live-fence.ts';
import { profileFor } from './vehicle-register.ts';

/** The other half of `StayBudget`'s bound is left for fences that overlap, and for vehicles yet to report. */
const MAX_EXTRA_PAIRS = LIMITS.extraPairsPerOwner / 2;

type Reading = CatalogueEntry[] | Refusal;

/** Fleet-wide fences and the vehicles that they may concern, as they are or as an edit would leave them. */
interface Setup {
  fences: readonly Fence[];
  profiles: ReadonlyMap<string, Profile>;
}

/** What one owner's fleet would have to hold. */
interface Load {
  pairs: number;
  extraPairs: number;
  mostForOne: number;
}

/** Refuses a save that takes an owner past a limit. One who is past it already may still save what adds nothing. */
export async function checkFenceLimits(context: Context, saved: readonly Fence[]): Promise<void> {
  const { catalogue } = context;
  if (!saved.some(isLimited)) return;
  const replaced = new Set(saved.map(({ owner = NO_OWNER, id }) => catalogue.fence(owner, id)));
  const [around, fleetWide] = [catalogue.aroundFences, catalogue.fleetWideFences].map((fences) =>
    [...fences].filter((fence) => !replaced.has(fence)).map(({ definition }) => definition),
  );
  checkAroundCount(catalogue, [...around, ...saved.filter((fence) => fence.around)]);
  const added = saved.filter(isFleetWide);
  const owners = new Set(added.map(({ owner = NO_OWNER }) => owner));
  await checkPairs(context, owners, [...fleetWide, ...added], new Map());
}

/**
 * For a batch of records that many owners share, each read as its entries. If an owner's fences together go past a
 * limit, all of theirs that count towards the limits are refused, and the other records stand.
 */
export async function withinLimits(context: Context, readings: readonly Reading[]): Promise<Reading[]> {
  const fences = readings.map((reading) =>
    reading instanceof Refusal ? undefined : reading.find((entry) => entry.kind === 'fence')?.value,
  );
  const byOwner = new Map<string | undefined, Map<string, Fence>>();
  for (const fence of fences)
    if (fence) byOwner.set(fence.owner, (byOwner.get(fence.owner) ?? new Map()).set(fence.id, fence));
  const refusals = new Map<string | undefined, Refusal>();
  for (const [owner, owned] of byOwner) {
    await checkFenceLimits(context, [...owned.values()]).catch((error) => {
      if (!(error instanceof Refusal && error.kind === 'too-large')) throw error;
      refusals.set(owner, error);
    });
  }
  return fences.map(
    (fence, place) => (fence && isLimited(fence) && refusals.get(fence.owner)) || readings[place],
  );
}

/** Refuses new vehicles, tags or owners that would take a fleet past the limit of pairs. */
export function checkVehicleLimits(context: Context, changed: readonly Registration[]): Promise<void> {
  const profiles = new Map(changed.map((each) => [each.vehicleId, profileFor(each)]));
  const owners = new Set(changed.map(({ owner = NO_OWNER }) => owner));
  return checkPairs(context, owners, definitionsOf(context.catalogue), profiles);
}

function isLimited(fence: Fence): boolean {
  return fence.around !== undefined || isFleetWide(fence);
}

function checkAroundCount(catalogue: Catalogue, after: readonly Fence[]): void {
  const counts = new Map<string, number>();
  for (const { owner = NO_OWNER } of after) counts.set(owner, (counts.get(owner) ?? 0) + 1);
  for (const [owner, count] of counts) {
    if (count <= LIMITS.aroundFencesPerOwner) continue;
    if (count <= [...catalogue.aroundFences].filter((fence) => fence.owner === owner).length) continue;
    const cause = `This would make ${count} fences with around, and an owner may have ${LIMITS.aroundFencesPerOwner}`;
    throw new Refusal(
      'too-large',
      `${cause}. One fence can move with many vehicles: give them a tag.`,
      'around',
    );
  }
}

/** An admin's fence concerns every fleet, so `NO_OWNER` among the owners stands for all of them. */
async function checkPairs(
  context: Context,
  owners: ReadonlySet<string>,
  fences: readonly Fence[],
  changed: ReadonlyMap<string, Profile>,
): Promise<void> {
  const { catalogue, runtime } = context;
  const isForAll = owners.has(NO_OWNER);
  const concerns = ({ owner }: Fence): boolean => isForAll || owner === undefined || owners.has(owner);
  const relevant = fences.filter(concerns);
  if (owners.size === 0 || relevant.length <= LIMITS.freePairsPerVehicle) return;
  const ids = isForAll
    ? [...catalogue.registeredVehicles()]
    : [...owners].flatMap((owner) => [...catalogue.vehiclesOf(owner)]);
  const profiles = new Map(ids.map((id) => [id, catalogue.profileOf(id)]));
  const unregistered = isForAll ? Math.max(0, (await runtime.cells.count()) - ids.length) : 0;
  const newlyRegistered = [...changed.keys()].filter((id) => !profiles.has(id)).length;
  const after = await loadsOf(
    { fences: relevant, profiles: new Map([...profiles, ...changed]) },
    Math.max(0, unregistered - newlyRegistered),
  );
  const isOver = ({ extraPairs, mostForOne }: Load): boolean =>
    extraPairs > MAX_EXTRA_PAIRS || mostForOne > LIMITS.pairsPerVehicle;
  if (![...after.values()].some(isOver)) return;
  const before = await loadsOf({ fences: definitionsOf(catalogue).filter(concerns), profiles }, unregistered);
  for (const [owner, load] of after) {
    const { extraPairs = 0, mostForOne = 0 } = before.get(owner) ?? {};
    const isWorse = load.extraPairs > extraPairs || load.mostForOne > mostForOne;
    if (isOver(load) && isWorse) throw tooManyPairs(owner, load);
  }
}

/** By the vehicles' owner. Vehicles that report without being registered are known only by their number. */
async function loadsOf({ fences, profiles }: Setup, unregistered: number): Promise<Map<string, Load>> {
  const counts = new PairCounts(fences);
  const loads = new Map<string, Load>();
  const add = (owner: string, count: number, vehicles: number): void => {
    const load = loads.get(owner) ?? { pairs: 0, extraPairs: 0, mostForOne: 0 };
    load.pairs += vehicles * count;
    load.extraPairs += vehicles * Math.max(0, count - LIMITS.freePairsPerVehicle);
    load.mostForOne = Math.max(load.mostForOne, count);
    loads.set(owner, load);
  };
  const pacer = new Pacer();
  const named = new Map<string, number>();
  for (const fence of fences) {
    for (const id of new Set(fence.vehicles)) {
      const profile = profiles.get(id) ?? NO_PROFILE;
      const isSeen = fence.owner === undefined || (fence.owner === profile.owner && profiles.has(id));
      const isTagged = fence.tags?.some((tag) => profile.tags.includes(tag));
      if (isSeen && !isTagged) named.set(id, (named.get(id) ?? 0) + 1);
      if (pacer.isDue()) await pacer.pause();
    }
  }
  for (const id of new Set([...profiles.keys(), ...named.keys()])) {
    const profile = profiles.get(id) ?? NO_PROFILE;
    const count = counts.of(profile) + (named.get(id) ?? 0);
    if (!profile.isRetired) add(profile.owner, count, 1);
    if (pacer.isDue(1 + count)) await pacer.pause();
  }
  add(NO_OWNER, counts.of(NO_PROFILE), unregistered);
  // Too many fences for one vehicle are refused even before their owner has any.
  for (const owner of new Set(fences.map((fence) => fence.owner ?? NO_OWNER)))
    add(owner, counts.of({ owner, tags: [] }), 0);
  return loads;
}

/** Counts the fences that apply to a vehicle for its owner or its tags, and not by name. */
class PairCounts {
  /** By owner, then by tag. Those for all vehicles are under undefined. */
  readonly #fences = new Map<string, Map<string | undefined, Fence[]>>();
  readonly #counts = new Map<Profile, number>();

  constructor(fences: readonly Fence[]) {
    for (const fence of fences) {
      const { owner = NO_OWNER, tags, vehicles } = fence;
      const byTag = this.#fences.get(owner) ?? new Map<string | undefined, Fence[]>();
      this.#fences.set(owner, byTag);
      for (const tag of tags ?? (vehicles ? [] : [undefined]))
        if (!byTag.get(tag)?.push(fence)) byTag.set(tag, [fence]);
    }
  }

  of(profile: Profile): number {
    let count = this.#counts.get(profile);
    if (count === undefined) {
      const lists = [...new Set([NO_OWNER, profile.owner])].flatMap((owner) =>
        [undefined, ...profile.tags].map((tag) => this.#fences.get(owner)?.get(tag) ?? []),
      );
      count = new Set(lists.flat()).size;
      this.#counts.set(profile, count);
    }
    return count;
  }
}

function definitionsOf(catalogue: Catalogue): Fence[] {
  return [...catalogue.fleetWideFences].map(({ definition }) => definition);
}

function tooManyPairs(owner: string, { pairs, mostForOne }: Load): Refusal {
  const whose = owner === NO_OWNER ? '' : ` of ${show(owner)}`;
  const cause =
    mostForOne > LIMITS.pairsPerVehicle
      ? `put a vehicle${whose} under ${mostForOne} keep-in or everywhere fences, and the limit is ${LIMITS.pairsPerVehicle}`
      : `make ${pairs} pairs of a vehicle${whose} and a keep-in or everywhere fence, and the limit is ${LIMITS.freePairsPerVehicle} for each vehicle and ${MAX_EXTRA_PAIRS} more`;
  const mend =
    'A vehicle is in breach of every keep-in fence that it is outside. For places that it visits, use the watch rule. Otherwise narrow the fences with vehicles or tags.';
  return new Refusal('too-large', `This would ${cause}. ${mend}`);
}
