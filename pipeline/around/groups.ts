import { CellIndex } from './cell-index.ts';
import { AroundScopes } from './feed/around-scopes.ts';
import type { MovingFence } from './moving-fence.ts';
import type { Member } from './pair.ts';

const UNFILED = -1;

/** Fences that watch the same vehicles within about the same radius, and so can share an index of places. */
export interface Group {
  reachMeters: number;
  fenceCount: number;
  /** The vehicles that carry a circle, and those that are only watched. */
  centers: CellIndex<Role>;
  others: CellIndex<Role>;
}

/** A vehicle's part in a group. */
export interface Role {
  member: Member;
  group: Group;
  isWatched: boolean;
  /** The group's fences that move with it. */
  carried: MovingFence[];
  /** In its index. */
  slot: number;
}

/** Files each vehicle by its cell, once for each group of fences that concerns it. */
export class Groups {
  readonly #scopes: AroundScopes<MovingFence>;
  readonly #groupOf = new Map<MovingFence, Group>();

  constructor(fences: readonly MovingFence[]) {
    this.#scopes = new AroundScopes(fences);
    const groups = new Map<string, Group>();
    for (const fence of fences) {
      const { vehicles, tags } = fence.definition;
      // A vehicle breaks a `keep-in` fence by being far away, so no distance rules a pair out.
      const reachMeters = fence.rule === 'keep-in' ? Infinity : fence.shape.radiusMeters;
      const size = reachMeters === Infinity ? fence.id : Math.ceil(Math.log2(reachMeters));
      const key = JSON.stringify([fence.owner, size, vehicles, tags]);
      const group = groups.get(key) ?? {
        reachMeters,
        fenceCount: 0,
        centers: new CellIndex(reachMeters),
        others: new CellIndex(reachMeters),
      };
      group.reachMeters = Math.max(group.reachMeters, reachMeters);
      group.fenceCount++;
      groups.set(key, group);
      this.#groupOf.set(fence, group);
    }
  }

  /** Gives the member the roles that its id and profile call for. */
  enrol(member: Member): void {
    const { id, profile } = member;
    const roles = new Map<Group, Role>();
    for (const fence of this.#scopes.of(id, profile)) {
      const group = this.#groupOf.get(fence) as Group;
      const role = roles.get(group) ?? {
        member,
        group,
        isWatched: fence.appliesTo(id, profile),
        carried: [],
        slot: UNFILED,
      };
      if (fence.isAround(id, profile)) role.carried.push(fence);
      roles.set(group, role);
    }
    member.roles = [...roles.values()];
    file(member);
  }
}

/** Call it when the member has moved. */
export function file(member: Member): void {
  if (!member.isPlaced) return;
  for (const role of member.roles) {
    if (role.slot === UNFILED) role.slot = indexOf(role).add(role, member);
    else indexOf(role).move(role.slot, member);
  }
}

export function unfile(role: Role): void {
  if (role.slot !== UNFILED) indexOf(role).remove(role.slot);
  role.slot = UNFILED;
}

function indexOf({ group, carried }: Role): CellIndex<Role> {
  return carried.length > 0 ? group.centers : group.others;
}
