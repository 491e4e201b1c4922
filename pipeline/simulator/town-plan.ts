import { type Spot, stepsBetween } from './ground.ts';
import { Random } from './random.ts';

/** A rectangle in the street grid of one river bank. */
export type Patch = readonly [fromColumn: number, fromRow: number, toColumn: number, toRow: number];

/**
 * One side of the river: a grid of streets, which `place` bends into shape. The cell (c, r) is the land between
 * columns c and c + 1, and between rows r and r + 1.
 */
export interface Bank {
  columns: number;
  /** How many rows of cells are built in this column. */
  depth(column: number): number;
  place(column: number, row: number): Spot;
  /** Whether a street runs along this column, from this row to the next. */
  hasCrossStreet(column: number, row: number): boolean;
  avenueColumns: readonly number[];
  avenueRows: readonly number[];
  /** Avenues that cut from one corner of a square patch to the other. */
  diagonals: readonly Patch[];
  parks: readonly Patch[];
}

/** Rings and spokes around the old town. Columns run from west to east, and rows outwards. */
export const NORTH_BANK: Bank = {
  columns: 56,
  depth: (column) => [16, 17, 15, 16, 14, 15, 16, 14, 13, 14, 15, 15, 16, 16][Math.floor(column / 4)],
  place(column: number, row: number): Spot {
    const angle = Math.PI * (1 - column / 56);
    const radius = 260 + row * 125 + row * row * 1.6;
    return bend(radius * Math.cos(angle), 150 + 0.86 * radius * Math.sin(angle));
  },
  hasCrossStreet(column: number, row: number): boolean {
    if (column % 4 === 0) return true;
    if (column % 2 === 0) return row >= 3 && new Random(1, column, row).chance(0.88);
    return row >= 8 && new Random(1, column, row).chance(0.55);
  },
  avenueColumns: [0, 16, 28, 40, 56],
  avenueRows: [0, 4, 10],
  diagonals: [],
  parks: [
    [16, 5, 24, 9],
    [44, 11, 50, 14],
    [4, 12, 8, 15],
    [32, 1, 36, 3],
    [34, 8, 36, 10],
    [48, 5, 52, 6],
  ],
};

/** A grid, which winds in the western suburbs. Columns run from west to east, and rows away from the river. */
export const SOUTH_BANK: Bank = {
  columns: 44,
  depth: (column) => [8, 11, 13, 14, 15, 15, 14, 15, 13, 11, 8][Math.floor(column / 4)],
  place(column: number, row: number): Spot {
    const winding = Math.max(0, 1 - column / 17) * Math.min(1, row / 3);
    const east = (column - 22) * 122 + winding * 120 * Math.sin(row / 1.7) + row * (column - 26) * 0.7;
    return bend(east, -150 - row * 132 + winding * 75 * Math.sin(column / 1.5));
  },
  hasCrossStreet(column: number, row: number): boolean {
    const isDowntown = column > 15 && column < 33 && row < 9;
    return column % 4 === 0 || new Random(2, column, row).chance(isDowntown ? 0.9 : column % 2 ? 0.2 : 0.7);
  },
  avenueColumns: [8, 16, 28, 36],
  avenueRows: [0, 7],
  diagonals: [
    [16, 0, 30, 14],
    [28, 0, 14, 14],
  ],
  parks: [
    [9, 1, 15, 4],
    [30, 9, 35, 12],
    [4, 8, 7, 10],
    [21, 1, 23, 3],
    [20, 11, 24, 13],
    [40, 4, 44, 6],
  ],
};

/** Each joins a column of the south bank's quay to a junction on the north bank. */
export const BRIDGES: readonly (readonly [Spot, Spot])[] = [
  [SOUTH_BANK.place(8, 0), NORTH_BANK.place(0, 10)],
  [SOUTH_BANK.place(16, 0), NORTH_BANK.place(0, 4)],
  [SOUTH_BANK.place(28, 0), NORTH_BANK.place(56, 4)],
  [SOUTH_BANK.place(36, 0), NORTH_BANK.place(56, 10)],
];

/** Roads to other towns, which no vehicle takes. */
export const HIGHWAYS: readonly Spot[][] = [
  stepsBetween(17, 60).map((row) => NORTH_BANK.place(16 - 2 * Math.sin((row - 17) / 9) ** 2, row - 1)),
  stepsBetween(17, 60).map((row) => NORTH_BANK.place(28 + Math.sin((row - 17) / 7) ** 2, row - 1)),
  stepsBetween(16, 60).map((row) => NORTH_BANK.place(0, row)),
  stepsBetween(15, 110).map((row) => SOUTH_BANK.place(28 - 3 * Math.sin((row - 15) / 14) ** 2, row)),
];

/** The half-moon between the innermost ring and the quay. */
export const TOWN_GREEN: Spot[] = stepsBetween(0, 56, 2).map((column) => NORTH_BANK.place(column, -0.2));

export const DISTRICTS: readonly { name: string; spot: Spot }[] = [
  { name: 'Old Town', spot: NORTH_BANK.place(24, 2) },
  { name: 'Westgate', spot: NORTH_BANK.place(7, 8.5) },
  { name: 'Cedar Heights', spot: NORTH_BANK.place(28, 12.5) },
  { name: 'Lantern Hill', spot: NORTH_BANK.place(43, 8.5) },
  { name: 'Midtown', spot: SOUTH_BANK.place(22, 4.5) },
  { name: 'Willow Bend', spot: SOUTH_BANK.place(8, 5.5) },
  { name: 'Southfield', spot: SOUTH_BANK.place(26, 11.5) },
  { name: 'Docklands', spot: SOUTH_BANK.place(38, 3.5) },
];

/** The land and the water go on well past the town, so that a map of it shows no edge. */
export const HORIZON_METERS = 16_000;

/** The river, its mouth and the bay, as one ring. */
export function waterOutline(): Spot[] {
  const side = (sign: number): Spot[] => {
    const river = stepsBetween(-HORIZON_METERS, 2800, 80).map((east) =>
      bend(east, sign * (88 + 14 * Math.sin(east / 310 + sign) + 24 * Math.tanh(east / 2000))),
    );
    const shore = stepsBetween(0, Math.sqrt(HORIZON_METERS), 1).map((root) => {
      const away = root * root;
      const coves = 130 * Math.sin(away / 330 + sign) + 45 * Math.sin(away / 120);
      const east = 2800 + 190 * Math.tanh(root / 11) + Math.min(1, away / 1500) * coves;
      return bend(east - 420 * Math.tanh((away / 2600) ** 3), sign * (112 + away));
    });
    return [...river, ...shore, [HORIZON_METERS, sign * HORIZON_METERS]];
  };
  return [...side(-1), ...side(1).reverse()];
}

/** The outline of a patch, which need not lie on whole columns and rows. */
export function outlineOf(bank: Bank, [fromColumn, fromRow, toColumn, toRow]: Patch): Spot[] {
  const along = stepsBetween(fromColumn, toColumn);
  const across = stepsBetween(fromRow, toRow).slice(1, -1);
  return [
    ...along.map((column) => bank.place(column, fromRow)),
    ...across.map((row) => bank.place(toColumn, row)),
    ...along.toReversed().map((column) => bank.place(column, toRow)),
    ...across.toReversed().map((row) => bank.place(fromColumn, row)),
  ];
}

/** Makes the straight river of the plan meander, and the streets near it follow. */
function bend(east: number, north: number): Spot {
  const meander = (250 * Math.sin(east / 760 + 0.9) + 40 * Math.sin(east / 330)) / (1 + (north / 1700) ** 2);
  return [east + 70 * Math.sin(north / 700), north + meander - 350 * Math.tanh(east / 3500) - 200];
}
