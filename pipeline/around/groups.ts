import { CellIndex } from './cell-index.ts';
import { AroundScopes } from './feed/around-scopes.ts';
import type { MovingFence } from './moving-fence.ts';
import type { Member } from './pair.ts';

export interface Cell {
  watched: Role[];
  centers: Role[];
}

/** Fences that watch the same vehicles within about the same radius, and so can share an index of places. */
export interface Group {
  index: CellIndex<Cell>;
  fenceCount: number;
}

/** A vehicle's part in a group. */
export interface Role {
  member: Member;
  group: Group;
  isWatched: boolean;
  /** The group's fences that move with it. */
  carried: MovingFence[];
  /** Where it is filed; -1 if nowhere. */
  cellKey: number;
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
      const isKeepIn = fence.rule === 'keep-in';
      const reachMeters = isKeepIn ? Infinity : 2 ** Math.ceil(Math.log2(fence.shape.radiusMeters));
      const key = JSON.stringify([fence.owner, isKeepIn ? fence.id : reachMeters, vehicles, tags]);
      const group = groups.get(key) ?? { index: new CellIndex(reachMeters), fenceCount: 0 };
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
        cellKey: -1,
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
    const { index } = role.group;
    const key = index.keyOf(member);
    if (key === role.cellKey) continue;
    unfile(role);
    role.cellKey = key;
    const cell = index.cells.get(key) ?? { watched: [], centers: [] };
    if (role.isWatched) cell.watched.push(role);
    if (role.carried.length > 0) cell.centers.push(role);
    index.cells.set(key, cell);
  }
}

export function unfile(role: Role): void {
  const { cells } = role.group.index;
  const cell = cells.get(role.cellKey);
  if (!cell) return;
  removeFrom(cell.watched, role);
  removeFrom(cell.centers, role);
  if (cell.watched.length + cell.centers.length === 0) cells.delete(role.cellKey);
}

/** The last item takes its place. */
export function removeFrom<Item>(items: Item[], item: Item): void {
  const place = items.indexOf(item);
  if (place < 0) return;
  items[place] = items[items.length - 1];
  items.pop();
}
