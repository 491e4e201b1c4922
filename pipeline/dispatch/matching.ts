import { Pacer } from '../concurrency/pacer.ts';
import type { Point } from '../geo/box.ts';
import { PointTree } from '../geo/point-tree.ts';
import { type Rank, Ranking } from '../geo/ranking.ts';
import { Assignment, type Choices, NONE } from './matching-paths.ts';

const FIRST_NEIGHBOURS = 4;
const MAX_NEIGHBOURS_AT_ONCE = 256;
/** One unit of work is one look at a distance that is already known. Finding a new neighbour costs about this many. */
const WORK_PER_NEIGHBOUR = 100;
const WORK_PER_MICROSECOND = 200;
/** Up to this much work the matching is the best there is, and after it within `TOLERANCE` of the best. */
const EXACT_WORK = 3e6;
const TOLERANCE = 0.009;
/** This much work takes a few seconds. Only thousands of orders that compete for the same couriers need more. */
const MAX_WORK = 1e9;

export interface Demand extends Point {
  maxDistanceMeters: number;
}

export interface Match<Order, Courier> {
  order: Order;
  courier: Courier;
  distanceMeters: number;
}

/**
 * Makes as many matches as possible and, among such matchings, finds the least total distance, to within 1%. It pauses
 * often. If it reaches `maxWork`, it gives the best matching of the orders that it has reached, and the rest wait.
 */
export async function matchOrders<Order extends Demand, Courier extends Point>(
  orders: readonly Order[],
  couriers: readonly Courier[],
  suits: (order: Order, courier: Courier) => boolean,
  maxWork = MAX_WORK,
): Promise<Match<Order, Courier>[]> {
  const furthest = orders.reduce((most, order) => Math.max(most, order.maxDistanceMeters), 0);
  // A search costs most when it finds nobody free, so the smaller side does the searching.
  if (orders.length <= couriers.length) {
    const pairs = await pairUp(orders, couriers, maxWork, {
      furthest,
      radiusMeters: (order) => order.maxDistanceMeters,
      allows: suits,
      isCloseEnough: () => true,
    });
    return pairs.map(([order, courier, distanceMeters]) => ({ order, courier, distanceMeters }));
  }
  const pairs = await pairUp(couriers, orders, maxWork, {
    furthest,
    radiusMeters: () => furthest,
    allows: (courier, order) => suits(order, courier),
    isCloseEnough: (order, meters) => meters <= order.maxDistanceMeters,
  });
  return pairs.map(([courier, order, distanceMeters]) => ({ order, courier, distanceMeters }));
}

interface Terms<Row, Column> {
  furthest: number;
  radiusMeters(row: Row): number;
  allows(row: Row, column: Column): boolean;
  isCloseEnough(column: Column, meters: number): boolean;
}

async function pairUp<Row extends Point, Column extends Point>(
  rows: readonly Row[],
  columns: readonly Column[],
  maxWork: number,
  terms: Terms<Row, Column>,
): Promise<[Row, Column, number][]> {
  if (rows.length === 0) return [];
  const pacer = new Pacer();
  const tree = new PointTree();
  for (let column = 0; column < columns.length; column++) {
    tree.file(column, columns[column].latitude, columns[column].longitude);
    if (pacer.isDue()) await pacer.pause();
  }

  const field = { tree, points: columns, terms, work: 0, looks: 0 };
  const choices = rows.map((row) => new Neighbours(row, field));
  const assignment = new Assignment(choices, columns.length, terms.furthest);
  for (let row = 0; row < rows.length && field.work < maxWork; row++) {
    if (field.work > EXACT_WORK) assignment.tolerance = TOLERANCE;
    for (const work of assignment.add(row)) {
      field.work += work;
      const isDue = pacer.isDue(1 + work / WORK_PER_MICROSECOND + field.looks);
      field.looks = 0;
      if (isDue) await pacer.pause();
    }
  }
  return rows.flatMap((row, index): [Row, Column, number][] => {
    const column = assignment.columnOfRow[index];
    return column === NONE ? [] : [[row, columns[column], assignment.costOfRow[index]]];
  });
}

interface Field<Row, Column> {
  readonly tree: PointTree;
  readonly points: readonly Column[];
  readonly terms: Terms<Row, Column>;
  work: number;
  /**
   * Points looked at since the last chance to pause. They do not count as work, or rows that no column suits would
   * use up the whole allowance.
   */
  looks: number;
}

/** The columns that a row may take, nearest first. */
class Neighbours<Row extends Point, Column extends Point> implements Choices {
  readonly columns: number[] = [];
  readonly costs: number[] = [];
  readonly #row: Row;
  readonly #field: Field<Row, Column>;
  #wanted = FIRST_NEIGHBOURS;
  #last: Rank<number> | undefined;

  constructor(row: Row, field: Field<Row, Column>) {
    this.#row = row;
    this.#field = field;
  }

  extend(): boolean {
    if (this.#wanted === 0) return false;
    const field = this.#field;
    const { tree, points, terms } = field;
    const row = this.#row;
    const ranking = new Ranking<Column, number>(row, terms.radiusMeters(row), this.#wanted, this.#last);
    tree.walkOutward(ranking, (near) => {
      field.looks += near.length;
      for (const column of near) {
        const point = points[column];
        if (terms.allows(row, point)) {
          ranking.offer(point.latitude, point.longitude, column, point);
        }
      }
    });
    const { best } = ranking;
    for (const { id, item, distanceMeters } of best) {
      if (!terms.isCloseEnough(item, distanceMeters)) continue;
      this.columns.push(id);
      this.costs.push(distanceMeters);
      field.work += WORK_PER_NEIGHBOUR;
    }
    this.#last = best.at(-1);
    this.#wanted = best.length < this.#wanted ? 0 : Math.min(3 * this.#wanted, MAX_NEIGHBOURS_AT_ONCE);
    return true;
  }
}
