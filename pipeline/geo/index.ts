export { bearingDegrees, destination } from './bearing.ts';
export type { Area, Box, Circle, Point } from './box.ts';
export {
  cellBox,
  cellCenter,
  cellNeighborhood,
  cellOf,
  cellRing,
  cellRings,
  cellsTouching,
} from './cells.ts';
export { areaContains, boxAround, createShape, distanceMeters, zKey } from './checked.ts';
export { coverRanges, type KeyRange } from './cover-ranges.ts';
export { Grid, type GridCell } from './grid.ts';
export { planSearch, type RangeReader, type SearchPlan, withKey } from './search-plan.ts';
export type { Geometry, Shape } from './shape.ts';
export { ShapeIndex } from './shape-index.ts';
export { createZOrder, type Dimension, type ZOrder } from './z-order.ts';
