import { checkPoint, refusal } from './arguments.ts';
import { type Area, areaContains, type Point } from './box.ts';
import { coverRanges } from './cover-ranges.ts';
import type { KeyRange } from './key-ranges.ts';
import { isShape, type Shape } from './shape.ts';
import { zKey } from './z-key.ts';

/** Reads every item whose key is in the range, both ends included, through all its pages. */
export type RangeReader<T> = (range: KeyRange) => Iterable<T> | AsyncIterable<T> | Promise<Iterable<T>>;

/** How to find the items of an area in any store that is sorted by `zKey`. */
export interface SearchPlan<T extends Point> {
  /** The ranges are sorted and do not overlap, so no item is read twice. */
  readonly ranges: readonly KeyRange[];
  /** The exact filter: whether an item is in the area and meets every condition. */
  matches(item: T): boolean;
  /** A new plan that also asks for this condition. */
  where(condition: (item: T) => boolean): SearchPlan<T>;
  /** Reads one range after another and yields the matches. Stopping early reads no more. */
  run(read: RangeReader<T>): AsyncGenerator<T, void>;
}

export function planSearch<T extends Point = Point>(region: Area | Shape, maxRanges?: number): SearchPlan<T> {
  const ranges = coverRanges(isShape(region) ? region.box : region, maxRanges);
  return planOf(ranges, ({ latitude, longitude }) => {
    checkPoint(latitude, longitude);
    return isShape(region) ? region.contains(latitude, longitude) : areaContains(region, latitude, longitude);
  });
}

/** A copy of the item, with the key to store it under. */
export function withKey<T extends Point>(item: T): T & { zKey: number } {
  checkPoint(item?.latitude, item?.longitude);
  return { ...item, zKey: zKey(item.latitude, item.longitude) };
}

function planOf<T extends Point>(ranges: KeyRange[], matches: (item: T) => boolean): SearchPlan<T> {
  return {
    ranges,
    matches,
    where(condition: (item: T) => boolean): SearchPlan<T> {
      if (typeof condition !== 'function') throw refusal('condition', 'a function', condition);
      return planOf(ranges, (item) => matches(item) && condition(item));
    },
    async *run(read: RangeReader<T>): AsyncGenerator<T, void> {
      for (const range of ranges) {
        for await (const item of await read(range)) if (matches(item)) yield item;
      }
    },
  };
}
