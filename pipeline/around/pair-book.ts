import type { Profile } from '../../schemas/records/profile.ts';
import type { CloseReason } from '../../schemas/rules.ts';
import { changesHands } from '../vehicles/last-position.ts';
import { Groups, unfile } from './groups.ts';
import type { MovingFence } from './moving-fence.ts';
import { Member, type Pair } from './pair.ts';
import type { PairJudge } from './pair-judge.ts';

/** The members of a set of fences and their pairs, kept in line with edits. */
export class PairBook {
  readonly members = new Map<string, Member>();
  /** The pairs that time alone can change: those with timers, or with alerts to release. */
  readonly timed = new Set<Pair>();
  /** The members that have changed or gone since they were last saved. */
  unsaved: Member[] = [];
  fences: readonly MovingFence[] = [];
  readonly #judge: PairJudge;
  #groups = new Groups([]);

  constructor(judge: PairJudge) {
    this.#judge = judge;
  }

  /** Makes it if it is new. It has no roles if no fence concerns the vehicle. */
  memberFor(vehicleId: string, profile: Profile): Member {
    const known = this.members.get(vehicleId);
    if (known && isSameProfile(known.profile, profile)) return known;
    const member = known ?? new Member(vehicleId);
    this.members.set(vehicleId, member);
    // Even a pair of an admin's fence ends, since the earlier owner must not learn how it went on.
    const hasChangedHands = changesHands(member.profile.owner, profile.owner);
    for (const pair of pairsOf(member)) {
      const { fence, watched } = pair;
      const holds =
        watched === member ? fence.appliesTo(vehicleId, profile) : fence.isAround(vehicleId, profile);
      if (hasChangedHands || !holds) this.#end(pair, profile.isRetired ? 'retired' : 'reassigned');
    }
    member.profile = profile;
    member.roles.forEach(unfile);
    this.#enrol(member);
    return member;
  }

  /** Ends the pairs that the new fences no longer make. Returns the others whose fence has been edited. */
  setFences(fences: readonly MovingFence[], isGone: (fence: MovingFence) => boolean): Pair[] {
    const successors = new Map(fences.map((fence) => [keyOfFence(fence), fence]));
    const kept = new Set(fences);
    const edited: Pair[] = [];
    for (const pair of [...this.members.values()].flatMap((member) => member.pairs)) {
      if (kept.has(pair.fence)) continue;
      const { watched, center } = pair;
      const fence = successors.get(keyOfFence(pair.fence));
      if (!fence) this.#end(pair, isGone(pair.fence) ? 'deleted' : 'reshaped');
      else if (!fence.appliesTo(watched.id, watched.profile) || !fence.isAround(center.id, center.profile))
        this.#end(pair, 'reassigned');
      else if (fence.rule !== pair.fence.rule) this.#end(pair, 'reshaped');
      else edited.push(Object.assign(pair, { fence, dueAtMs: 0 }));
    }
    this.fences = fences;
    this.#groups = new Groups(fences);
    for (const member of this.members.values()) this.#enrol(member);
    return edited;
  }

  add(pair: Pair): void {
    pair.watched.pairs.push(pair);
    pair.center.circles.add(pair);
    this.settle(pair, true);
  }

  /** Call it whenever a pair has been judged. */
  settle(pair: Pair, isKept: boolean): void {
    this.touch(pair.watched);
    if (isKept && (pair.withheld?.length || pair.fence.hasTimers)) this.timed.add(pair);
    else if (this.timed.size > 0) this.timed.delete(pair);
    if (isKept) return;
    const { pairs } = pair.watched;
    pairs[pairs.indexOf(pair)] = pairs[pairs.length - 1];
    pairs.pop();
    pair.center.circles.delete(pair);
  }

  /** Forgets a member and its pairs, and raises nothing. */
  remove(member: Member): void {
    for (const pair of pairsOf(member)) this.settle(pair, false);
    member.roles.forEach(unfile);
    this.members.delete(member.id);
    this.touch(member);
  }

  touch(member: Member): void {
    if (member.isSaved) this.unsaved.push(member);
    member.isSaved = false;
  }

  #enrol(member: Member): void {
    this.#groups.enrol(member);
    if (member.roles.length > 0 || member.isExpired) return;
    // No more will be heard of its place. Its count of alerts must last, or a later visit could get an earlier one's id.
    member.isExpired = true;
    member.attributes = undefined;
    this.touch(member);
  }

  #end(pair: Pair, reason: CloseReason): void {
    this.#judge.end(pair, reason);
    this.settle(pair, false);
  }
}

export function pairsOf({ pairs, circles }: Member): Pair[] {
  return [...pairs, ...circles];
}

export function keyOfFence({ owner, id }: Pick<MovingFence, 'owner' | 'id'>): string {
  return JSON.stringify([owner, id]);
}

/** Each block brings its own copies. */
function isSameProfile(a: Profile, b: Profile): boolean {
  if (a.owner !== b.owner || a.isRetired !== b.isRetired || a.tags.length !== b.tags.length) return false;
  return a.tags.length === 0 || a.tags.every((tag, place) => tag === b.tags[place]);
}
