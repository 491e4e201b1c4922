import { checkPoint } from './arguments.ts';
import { type Box, boxesOverlap } from './box.ts';
import { ENTRY_STRIDE, IndexCell, UNIT_BITS, unitsEast, unitsNorth } from './index-cell.ts';
import { findCircles } from './index-circles.ts';
import { erase, insert, placementOf } from './index-edits.ts';
import type { Shaped } from './shape.ts';

/**
 * Finds the shapes that contain a point. It is a tree of square cells, and a crowded cell divides four by four. For
 * most points, a cell's entries give the answer without testing the shape itself. An item's shape must not change
 * while the item is in the index.
 */
export class ShapeIndex<T extends Shaped> {
  private readonly items = new Set<T>();
  private readonly root = new IndexCell<T>(0, 0, 0);
  /** The smallest cell that holds everything. Lookups start here. */
  private top = this.root;

  get size(): number {
    return this.items.size;
  }

  add(item: T): void {
    if (this.items.has(item)) return;
    insert(this.root, placementOf(item));
    this.items.add(item);
    this.findTop();
  }

  /** Returns whether the item was there. */
  remove(item: T): boolean {
    if (!this.items.delete(item)) return false;
    erase(this.root, placementOf(item));
    this.findTop();
    return true;
  }

  /** Writes the items that contain the point to `found`, from index 0, and returns how many they are. */
  containing(latitude: number, longitude: number, found: T[]): number {
    if (!(Math.abs(latitude) <= 90 && Math.abs(longitude) < 180)) {
      checkPoint(latitude, longitude);
      return this.containingOnAntimeridian(latitude, found);
    }
    const x = unitsEast(longitude);
    const y = unitsNorth(latitude);
    let cell: IndexCell<T> | undefined = this.top;
    let shift = UNIT_BITS - 2 * cell.depth;
    if (((x ^ cell.x) | (y ^ cell.y)) >> shift !== 0) return 0;

    let count = 0;
    while (cell !== undefined) {
      shift -= 2;
      const slot = ((x >> shift) & 3) | (((y >> shift) & 3) << 2);
      if (cell.circles !== undefined) count = findCircles(cell, x, y, latitude, longitude, found, count);
      const { masks } = cell;
      if (masks !== undefined) {
        const bit = 1 << slot;
        for (let at = 0; at < masks.length; at += ENTRY_STRIDE) {
          const isInside =
            ((masks[at] as number) & bit) !== 0 ||
            (((masks[at + 1] as number) & bit) !== 0 &&
              (masks[at + 2] as T).shape.contains(latitude, longitude));
          if (isInside) found[count++] = masks[at + 2] as T;
        }
      }
      cell = cell.children?.[slot];
    }
    return count;
  }

  /** Returns every item that touches the box, once each. It may add items of which only the bounding box does. */
  touching(box: Box): T[] {
    const candidates = new Set<T>();
    gather(this.top, box, candidates);
    return [...candidates].filter((item) => boxesOverlap(item.shape.box, box));
  }

  /** A point on 180° lies at both ends of the map. */
  private containingOnAntimeridian(latitude: number, found: T[]): number {
    let count = 0;
    for (const item of this.touching({ west: 180, south: latitude, east: -180, north: latitude })) {
      if (item.shape.contains(latitude, 180)) found[count++] = item;
    }
    return count;
  }

  private findTop(): void {
    let cell = this.root;
    while (cell.children && !cell.circles && !cell.masks) {
      let only: IndexCell<T> | undefined;
      let count = 0;
      for (const child of cell.children) {
        if (!child) continue;
        only = child;
        count++;
      }
      if (!only || count > 1) break;
      cell = only;
    }
    this.top = cell;
  }
}

function gather<T>(cell: IndexCell<T>, box: Box, candidates: Set<T>): void {
  const slots = cell.slotsUnder(box);
  if (slots === 0) return;
  const { circles = [], masks = [], children } = cell;
  for (let at = 0; at < circles.length; at += ENTRY_STRIDE) candidates.add(circles[at + 2] as T);
  for (let at = 0; at < masks.length; at += ENTRY_STRIDE) {
    if (((masks[at] as number) | (masks[at + 1] as number)) & slots) candidates.add(masks[at + 2] as T);
  }
  for (let slot = 0; children && slots >> slot; slot++) {
    const child = children[slot];
    if (child && (slots >> slot) & 1) gather(child, box, candidates);
  }
}
