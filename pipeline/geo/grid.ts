import { checkArea, checkInteger, checkPoint } from './arguments.ts';
import { type Area, type Box, boxCenter, boxesOverlap, isCircle, type Point, splitBox } from './box.ts';
import { CircleShape } from './circle-shape.ts';
import { isShape, type Shape } from './shape.ts';
import { stepOf } from './z-key.ts';

/** Columns count eastward from 180° west, and rows northward from the South Pole, both from 0. */
export interface GridCell {
  column: number;
  row: number;
}

/** The most cells that one call returns. */
const MAX_CELLS = 1_000_000;
const MAX_STEPS = 2 ** 30;

/** The map, cut into equal cells of longitude and latitude. By default it has half as many rows as columns. */
export class Grid {
  readonly columns: number;
  readonly rows: number;

  constructor(columns: number, rows: number = Math.ceil(columns / 2)) {
    checkInteger('columns', columns, 1, MAX_STEPS);
    checkInteger('rows', rows, 1, MAX_STEPS);
    this.columns = columns;
    this.rows = rows;
  }

  /** A point on a dividing line belongs to the cell to its south or west. */
  cellOf(latitude: number, longitude: number): GridCell {
    checkPoint(latitude, longitude);
    return { column: stepOf(longitude, 180, this.columns), row: stepOf(latitude, 90, this.rows) };
  }

  cellBox(cell: GridCell): Box {
    this.checkCell(cell);
    return this.boxBetween(cell, cell);
  }

  cellCenter(cell: GridCell): Point {
    return boxCenter(this.cellBox(cell));
  }

  /** The cell itself, then those around it: nine in all, or six in a polar row. */
  neighborhood(cell: GridCell): GridCell[] {
    return [...this.ring(cell, 0), ...this.ring(cell, 1)];
  }

  /** The cells exactly `steps` cells away, where a diagonal is one step. Rings wrap at 180° and stop at the poles. */
  ring(center: GridCell, steps: number): GridCell[] {
    this.checkCell(center);
    checkInteger('steps', steps, 0, MAX_CELLS / 8);
    const { columns } = this;
    const width = Math.min(columns, 2 * steps + 1);
    const cells: GridCell[] = [];
    const add = (offset: number, row: number): void => {
      cells.push({ column: (((center.column + offset) % columns) + columns) % columns, row });
    };
    for (
      let row = Math.max(0, center.row - steps);
      row <= Math.min(this.rows - 1, center.row + steps);
      row++
    ) {
      if (Math.abs(row - center.row) === steps) {
        for (let i = 0; i < width; i++) add(i - steps, row);
      } else {
        if (2 * steps <= columns) add(-steps, row);
        if (2 * steps < columns) add(steps, row);
      }
    }
    return cells;
  }

  /** Yields the rings around a cell, starting with the cell itself, until every cell of the grid is given. */
  *rings(center: GridCell): Generator<GridCell[], void> {
    for (let steps = 0; ; steps++) {
      const ring = this.ring(center, steps);
      if (ring.length === 0) return;
      yield ring;
    }
  }

  /** The cells that a circle, box or shape touches. It throws if there are more than `maxCells`. */
  cellsTouching(region: Area | Shape, maxCells = 100_000): GridCell[] {
    checkInteger('maxCells', maxCells, 1, MAX_CELLS);
    const target = this.targetOf(region);
    const cells: GridCell[] = [];
    const visit = (first: GridCell, last: GridCell): void => {
      const width = last.column - first.column + 1;
      const height = last.row - first.row + 1;
      const box = this.boxBetween(first, last);
      const side = target.sideOfBox(box);
      if (side === 'outside') return;
      if (side === 'inside' || width * height === 1) {
        if (side === 'unsure' && !target.touchesBox(box)) return;
        if (cells.length + width * height > maxCells) {
          throw new RangeError(
            `The area touches over ${maxCells} cells: use larger cells, or raise maxCells`,
          );
        }
        for (let row = first.row; row <= last.row; row++) {
          for (let column = first.column; column <= last.column; column++) cells.push({ column, row });
        }
      } else if (width >= height) {
        const column = first.column + (width >> 1);
        visit(first, { ...last, column: column - 1 });
        visit({ ...first, column }, last);
      } else {
        const row = first.row + (height >> 1);
        visit(first, { ...last, row: row - 1 });
        visit({ ...first, row }, last);
      }
    };
    visit({ column: 0, row: 0 }, { column: this.columns - 1, row: this.rows - 1 });
    return cells;
  }

  private targetOf(region: Area | Shape): Pick<Shape, 'sideOfBox' | 'touchesBox'> {
    if (isShape(region)) return region;
    checkArea(region);
    if (isCircle(region)) return new CircleShape(region.latitude, region.longitude, region.radiusMeters);
    const halves = splitBox(region);
    const holds = (half: Box, box: Box): boolean =>
      half.west <= box.west && half.south <= box.south && half.east >= box.east && half.north >= box.north;
    return {
      touchesBox: () => true,
      sideOfBox: (box) => {
        if (!boxesOverlap(region, box)) return 'outside';
        return halves.some((half) => holds(half, box)) ? 'inside' : 'unsure';
      },
    };
  }

  private boxBetween(first: GridCell, last: GridCell): Box {
    const line = (step: number, limit: number, steps: number): number =>
      step === steps ? limit : step * ((2 * limit) / steps) - limit;
    return {
      west: line(first.column, 180, this.columns),
      south: line(first.row, 90, this.rows),
      east: line(last.column + 1, 180, this.columns),
      north: line(last.row + 1, 90, this.rows),
    };
  }

  private checkCell(cell: GridCell): void {
    checkInteger('column', cell?.column, 0, this.columns - 1);
    checkInteger('row', cell.row, 0, this.rows - 1);
  }
}
