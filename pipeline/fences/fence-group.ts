import { type Box, boxesOverlap } from '../geo/box.ts';
import { ShapeIndex } from '../geo/shape-index.ts';
import type { LiveFence } from './live-fence.ts';

/** Up to this many, testing each fence is quicker and smaller than an index. */
const MAX_LISTED = 8;

/** The fences of one scope: all of an owner's vehicles, one tag, or one vehicle. */
export class FenceGroup {
  /** The fences that concern a position wherever it is, and the others while they are few. */
  #listed: LiveFence[] = [];
  #index: ShapeIndex<LiveFence> | undefined;

  get isEmpty(): boolean {
    return this.#listed.length === 0 && !this.#index?.size;
  }

  add(fence: LiveFence): void {
    if (this.#index && !isAlwaysListed(fence)) this.#index.add(fence);
    // `concat` leaves no spare room, which counts with a million groups of one.
    else if (this.#listed.length < MAX_LISTED) this.#listed = this.#listed.concat(fence);
    else if (isAlwaysListed(fence)) this.#listed.push(fence);
    else this.#startIndex(fence);
  }

  remove(fence: LiveFence): void {
    if (this.#index && !isAlwaysListed(fence)) this.#index.remove(fence);
    else this.#listed = this.#listed.filter((listed) => listed !== fence);
  }

  /** Fills `found` with the `keep-in` fences, and the others that contain the point; returns how many. */
  concerning(latitude: number, longitude: number, found: LiveFence[]): number {
    let count = this.#index ? this.#index.containing(latitude, longitude, found) : 0;
    for (const fence of this.#listed) {
      if (fence.rule === 'keep-in' || fence.shape.contains(latitude, longitude)) found[count++] = fence;
    }
    return count;
  }

  near(box: Box): LiveFence[] {
    const listed = this.#listed.filter((fence) => boxesOverlap(fence.shape.box, box));
    return this.#index ? this.#index.touching(box).concat(listed) : listed;
  }

  #startIndex(added: LiveFence): void {
    const fences = [...this.#listed, added];
    this.#index = new ShapeIndex();
    this.#listed = [];
    for (const fence of fences) this.add(fence);
  }
}

function isAlwaysListed(fence: LiveFence): boolean {
  return fence.rule === 'keep-in' || fence.kind === 'everywhere';
}
