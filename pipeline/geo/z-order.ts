import { checkInteger, checkNumber, refusal } from './arguments.ts';
import { type KeyRange, MAX_RANGES, RangeBuilder } from './key-ranges.ts';

/** The range from `min` to `max` is divided into 2^`bits` steps. A value outside it counts as the nearer end. */
export interface Dimension {
  min: number;
  max: number;
  bits: number;
}

export interface ZOrder {
  /** The key of a point, which has one value for each dimension. */
  key(values: readonly number[]): number;
  /** Sorted ranges that hold every key of a box. Both corners are included; ±Infinity leaves a side open. */
  ranges(lows: readonly number[], highs: readonly number[], maxRanges?: number): KeyRange[];
}

/** The most bits that a JavaScript number holds exactly. */
const MAX_KEY_BITS = 53;
const MAX_DIMENSION_BITS = 30;
/** A box is cut into about this many blocks for each range allowed, before the gaps are closed. */
const BLOCKS_PER_RANGE = 16;

/** One bit of the key, and where it comes from. */
interface KeyBit {
  dimension: number;
  shift: number;
}

/**
 * All the keys that share a prefix, which form a box. `corner` is the box's lowest step in each dimension. It is
 * left out when the block lies wholly inside the query, and so needs no more cutting.
 */
interface Block extends KeyRange {
  corner?: number[];
}

/** A Z-order curve. A key takes one bit from each dimension in turn, highest bits first, until all are used. */
export function createZOrder(dimensions: readonly Dimension[]): ZOrder {
  const layout = layOut(dimensions);
  const stepsOf = (name: string, values: readonly number[]): number[] => {
    if (values?.length !== dimensions.length) throw refusal(name, `a list of ${dimensions.length}`, values);
    return dimensions.map(({ min, max, bits }, i) => {
      const value = values[i];
      if (typeof value !== 'number' || Number.isNaN(value)) throw refusal(`${name}[${i}]`, 'a number', value);
      const steps = 1 << bits;
      return Math.max(0, Math.min(steps - 1, Math.floor(((value - min) / (max - min)) * steps)));
    });
  };
  return {
    key(values: readonly number[]): number {
      const steps = stepsOf('values', values);
      let key = 0;
      for (const { dimension, shift } of layout) key = key * 2 + ((steps[dimension] >> shift) & 1);
      return key;
    },
    ranges(lows: readonly number[], highs: readonly number[], maxRanges = 16): KeyRange[] {
      checkInteger('maxRanges', maxRanges, 1, MAX_RANGES);
      const first = stepsOf('lows', lows);
      const last = stepsOf('highs', highs);
      if (lows.some((low, i) => low > highs[i])) return [];
      const sizes = dimensions.map(({ bits }) => 1 << bits);
      const ranges = new RangeBuilder();
      let next = 0;
      for (const { from, to } of cutIntoBlocks(layout, sizes, first, last, maxRanges * BLOCKS_PER_RANGE)) {
        ranges.skip(from - next);
        ranges.keep(from, to);
        next = to + 1;
      }
      return ranges.finish(maxRanges);
    },
  };
}

function layOut(dimensions: readonly Dimension[]): KeyBit[] {
  if (!Array.isArray(dimensions)) throw refusal('dimensions', 'a list of {min, max, bits}', dimensions);
  for (const [i, { min, max, bits }] of dimensions.entries()) {
    checkNumber(`dimensions[${i}].min`, min, -Infinity, Infinity);
    if (!(Number.isFinite(max) && max > min)) throw refusal(`dimensions[${i}].max`, `above ${min}`, max);
    checkInteger(`dimensions[${i}].bits`, bits, 1, MAX_DIMENSION_BITS);
  }
  const layout: KeyBit[] = [];
  for (let turn = 1; turn <= MAX_DIMENSION_BITS; turn++) {
    for (const [dimension, { bits }] of dimensions.entries()) {
      if (turn <= bits) layout.push({ dimension, shift: bits - turn });
    }
  }
  checkInteger("The sum of the dimensions' bits", layout.length, 1, MAX_KEY_BITS);
  return layout;
}

/** Halves each block that lies only partly in the query, one key bit at a time, until there are enough blocks. */
function cutIntoBlocks(
  layout: KeyBit[],
  sizes: number[],
  first: number[],
  last: number[],
  maxBlocks: number,
): Block[] {
  let blocks: Block[] = [{ from: 0, to: 2 ** layout.length - 1, corner: sizes.map(() => 0) }];
  for (const { dimension } of layout) {
    if (blocks.length >= maxBlocks) break;
    sizes[dimension] /= 2;
    const size = sizes[dimension];
    const halves: Block[] = [];
    const keep = (from: number, to: number, corner: number[]): void => {
      if (corner[dimension] > last[dimension] || corner[dimension] + size <= first[dimension]) return;
      const isWhole = corner.every((step, i) => step >= first[i] && step + sizes[i] - 1 <= last[i]);
      if (isWhole) halves.push({ from, to });
      else halves.push({ from, to, corner });
    };
    for (const block of blocks) {
      const { from, to, corner } = block;
      if (corner) {
        const middle = from + (to - from + 1) / 2;
        keep(from, middle - 1, corner);
        keep(middle, to, corner.with(dimension, corner[dimension] + size));
      } else {
        halves.push(block);
      }
    }
    blocks = halves;
  }
  return blocks;
}
