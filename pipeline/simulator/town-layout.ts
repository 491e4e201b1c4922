import { metersBetween, type Spot, stepsBetween } from './ground.ts';
import {
  type Bank,
  BRIDGES,
  NORTH_BANK,
  outlineOf,
  type Patch,
  SOUTH_BANK,
  TOWN_GREEN,
} from './town-plan.ts';

interface Road {
  kind: 'street' | 'avenue';
  /** Roads meet where they share a spot. */
  spots: Spot[];
}

const BANKS = [NORTH_BANK, SOUTH_BANK];
const SETBACK_METERS = 15;

export function townRoads(): Road[] {
  const bridges = BRIDGES.map((ends): Road => ({ kind: 'avenue', spots: [...ends] }));
  return [...BANKS.flatMap(roadsOf), ...bridges];
}

export function townParks(): Spot[][] {
  return [
    TOWN_GREEN,
    ...BANKS.flatMap((bank) => bank.parks.map((park) => outlineOf(bank, setBack(bank, park)))),
  ];
}

export function townBlocks(): Spot[][] {
  return BANKS.flatMap((bank) =>
    rowsOf(bank).flatMap((row) => {
      const blocks: Spot[][] = [];
      for (let column = 0, from = 0; column < bank.columns; column++) {
        if (!isBuilt(bank, column, row)) from = column + 1;
        else if (hasStreetAcross(bank, column + 1, row)) {
          blocks.push(outlineOf(bank, setBack(bank, [from, row, column + 1, row + 1])));
          from = column + 1;
        }
      }
      return blocks;
    }),
  );
}

function roadsOf(bank: Bank): Road[] {
  const [columns, rows] = [stepsBetween(0, bank.columns), rowsOf(bank)];
  const along = rows.flatMap((row) =>
    runsOf(columns, (column) => hasStreetAlong(bank, column, row)).map(
      (run): Road => ({
        kind: bank.avenueRows.includes(row) ? 'avenue' : 'street',
        spots: run.map((column) => bank.place(column, row)),
      }),
    ),
  );
  const across = columns.flatMap((column) =>
    runsOf(rows, (row) => hasStreetAcross(bank, column, row)).map(
      (run): Road => ({
        kind: bank.avenueColumns.includes(column) ? 'avenue' : 'street',
        spots: run.map((row) => bank.place(column, row)),
      }),
    ),
  );
  const diagonals = bank.diagonals.map(
    ([fromColumn, fromRow, toColumn, toRow]): Road => ({
      kind: 'avenue',
      spots: stepsBetween(fromColumn, toColumn).map((column, step) =>
        bank.place(column, fromRow + step * Math.sign(toRow - fromRow)),
      ),
    }),
  );
  return [...along, ...across, ...diagonals];
}

/** The unbroken stretches of a line of junctions. */
function runsOf(places: readonly number[], leadsOn: (place: number) => boolean): number[][] {
  const runs: number[][] = [];
  for (const place of places.filter(leadsOn)) {
    const run = runs.at(-1);
    if (run?.at(-1) === place) run.push(place + 1);
    else runs.push([place, place + 1]);
  }
  return runs;
}

function hasStreetAlong(bank: Bank, column: number, row: number): boolean {
  return isBuilt(bank, column, row) || lotAt(bank, column, row) !== lotAt(bank, column, row - 1);
}

function hasStreetAcross(bank: Bank, column: number, row: number): boolean {
  if (lotAt(bank, column, row) !== lotAt(bank, column - 1, row)) return true;
  return isBuilt(bank, column, row) && bank.hasCrossStreet(column, row);
}

function isBuilt(bank: Bank, column: number, row: number): boolean {
  return lotAt(bank, column, row) === 'built';
}

function lotAt(bank: Bank, column: number, row: number): 'built' | 'park' | 'country' {
  if (column < 0 || column >= bank.columns || row < 0 || row >= bank.depth(column)) return 'country';
  const isPark = bank.parks.some(
    ([fromColumn, fromRow, toColumn, toRow]) =>
      column >= fromColumn && column < toColumn && row >= fromRow && row < toRow,
  );
  return isPark ? 'park' : 'built';
}

function rowsOf(bank: Bank): number[] {
  return stepsBetween(0, Math.max(...stepsBetween(0, bank.columns - 1).map(bank.depth)));
}

function setBack(bank: Bank, [fromColumn, fromRow, toColumn, toRow]: Patch): Patch {
  const row = (fromRow + toRow) / 2;
  const corner = bank.place(fromColumn, row);
  const columns = SETBACK_METERS / metersBetween(corner, bank.place(fromColumn + 1, row));
  const rows = SETBACK_METERS / metersBetween(corner, bank.place(fromColumn, row + 1));
  return [fromColumn + columns, fromRow + rows, toColumn - columns, toRow - rows];
}
