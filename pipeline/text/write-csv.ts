import { Pacer } from '../concurrency/pacer.ts';

export type Cell = string | number | undefined;

/**
 * Finds a sign that would start a formula. It looks after semicolons, tabs and line breaks too, because a spreadsheet
 * that splits on those does so even inside quotes. Some spreadsheets take full-width signs, and some skip spaces.
 */
const FORMULA_START = /(^|[;\t\r\n])([ "\u00a0\u3000]*[=+\-@＝＋－＠])/g;

/** CSV as in RFC 4180, in which no text runs as a formula: an apostrophe goes before any that could. */
export async function writeCsv<Name extends string>(
  columns: readonly Name[],
  records: readonly Partial<Record<Name, Cell>>[],
): Promise<string> {
  return (
    writeCsvLine(columns) + (await writeCsvLines(records, (record) => columns.map((name) => record[name])))
  );
}

export async function writeCsvLines<Item>(
  items: readonly Item[],
  cellsOf: (item: Item) => Cell[],
): Promise<string> {
  let lines = '';
  const pacer = new Pacer();
  for (const item of items) {
    const cells = cellsOf(item);
    lines += writeCsvLine(cells);
    if (pacer.isDue(cells.length)) await pacer.pause();
  }
  return lines;
}

export function writeCsvLine(cells: readonly Cell[]): string {
  return `${cells.map(writeCell).join(',')}\r\n`;
}

function writeCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const text = cell.replace(FORMULA_START, "$1'$2");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
