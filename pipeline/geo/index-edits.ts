import { type Box, widthDegrees } from './box.ts';
import {
  ENTRY_STRIDE,
  type Entries,
  type IndexCell,
  MAX_DEPTH,
  SLOTS,
  UNIT_BITS,
  UNITS_PER_DEGREE,
  withoutEntry,
} from './index-cell.ts';
import { addCircle, type FlatCircle, flatten } from './index-circles.ts';
import type { Shaped } from './shape.ts';

/** A shape moves down the tree only while it spans at most this many cells. That limits its memory and edit time. */
const MAX_CIRCLE_SPAN_CELLS = 4;
const MAX_MASKED_SPAN_CELLS = 6;
/**
 * A leaf is divided when its crowding exceeds this. A circle adds 1. Other shapes are slower to test and add more.
 */
const MAX_CROWDING = 16;
const MASKED_CROWDING = 6;

/** The facts about an item that an insert or erase needs at every level, computed once. */
interface Placement<T> {
  item: T;
  box: Box;
  flat: FlatCircle | undefined;
  maxDepth: number;
}

export function placementOf<T extends Shaped>(item: T): Placement<T> {
  const { box } = item.shape;
  const flat = flatten(item.shape, box);
  const spanUnits = Math.max(widthDegrees(box), box.north - box.south) * UNITS_PER_DEGREE;
  const minCellUnits = spanUnits / (flat ? MAX_CIRCLE_SPAN_CELLS : MAX_MASKED_SPAN_CELLS);
  const maxDepth = Math.min(MAX_DEPTH, Math.floor((UNIT_BITS - Math.log2(minCellUnits)) / 2));
  return { item, box, flat, maxDepth };
}

/** Adds an item to a cell or its descendants, so that a lookup of any point meets the item at most once. */
export function insert<T extends Shaped>(cell: IndexCell<T>, placement: Placement<T>): void {
  const { item, box, flat, maxDepth } = placement;
  const canSink = cell.depth < maxDepth;
  const sinks = canSink && cell.children !== undefined;
  if (flat) {
    if (sinks) insertInto(cell, cell.slotsUnder(box), placement);
    else if (addCircle(cell, flat, item) && canSink) cell.crowding += 1;
  } else {
    const { inside, unsure } = maskOf(cell, placement);
    addMask(cell, inside, sinks ? 0 : unsure, item);
    if (sinks) insertInto(cell, unsure, placement);
    else if (canSink && unsure) cell.crowding += MASKED_CROWDING;
  }
  if (cell.crowding > MAX_CROWDING) divide(cell);
}

export function erase<T extends Shaped>(cell: IndexCell<T>, placement: Placement<T>): void {
  const { item, box, flat, maxDepth } = placement;
  const entries = flat ? cell.circles : cell.masks;
  const at = entries ? entries.indexOf(item) - 2 : -1;
  if (entries && at >= 0) {
    const weight = flat ? 1 : entries[at + 1] ? MASKED_CROWDING : 0;
    if (cell.depth < maxDepth) cell.crowding -= weight;
    if (flat) cell.circles = withoutEntry(entries, at);
    else cell.masks = withoutEntry(entries, at);
  }
  const { children } = cell;
  if (!children || cell.depth >= maxDepth) return;
  const slots = cell.slotsUnder(box);
  for (let slot = 0; slot < SLOTS; slot++) {
    const child = children[slot];
    if (!child || !((slots >> slot) & 1)) continue;
    erase(child, placement);
    if (child.isEmpty) children[slot] = undefined;
  }
  if (!children.some(Boolean)) cell.children = undefined;
}

function insertInto<T extends Shaped>(cell: IndexCell<T>, slots: number, placement: Placement<T>): void {
  for (let slot = 0; slots >> slot; slot++) {
    if (!((slots >> slot) & 1)) continue;
    const child = cell.childAt(slot);
    insert(child, placement);
    if (child.isEmpty && cell.children) cell.children[slot] = undefined;
  }
}

/** One bit for each slot that lies wholly inside the shape, and one for each that its boundary may cross. */
function maskOf<T extends Shaped>(
  cell: IndexCell<T>,
  { item, box }: Placement<T>,
): { inside: number; unsure: number } {
  const slots = cell.slotsUnder(box);
  let inside = 0;
  let unsure = 0;
  for (let slot = 0; slots >> slot; slot++) {
    if (!((slots >> slot) & 1)) continue;
    const side = item.shape.sideOfBox(cell.slotBox(slot));
    if (side === 'inside') inside |= 1 << slot;
    else if (side === 'unsure') unsure |= 1 << slot;
  }
  return { inside, unsure };
}

function addMask<T>(cell: IndexCell<T>, inside: number, unsure: number, item: T): void {
  if ((inside | unsure) === 0) return;
  if (cell.masks) cell.masks.push(inside, unsure, item);
  else cell.masks = [inside, unsure, item];
}

/** Gives a leaf children, and moves down the few entries that are small enough for them. */
function divide<T extends Shaped>(cell: IndexCell<T>): void {
  const circles: Entries<T> = cell.circles ?? [];
  const masks: Entries<T> = cell.masks ?? [];
  cell.children = new Array(SLOTS);
  cell.circles = undefined;
  cell.masks = undefined;
  cell.crowding = 0;
  for (let at = 0; at < circles.length; at += ENTRY_STRIDE) insert(cell, placementOf(circles[at + 2] as T));
  for (let at = 0; at < masks.length; at += ENTRY_STRIDE) {
    const placement = placementOf(masks[at + 2] as T);
    const unsure = masks[at + 1] as number;
    const sinks = cell.depth < placement.maxDepth;
    addMask(cell, masks[at] as number, sinks ? 0 : unsure, placement.item);
    if (sinks) insertInto(cell, unsure, placement);
  }
}
