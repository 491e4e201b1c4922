export type Cell = string | number | undefined;

/**
 * A sign that starts a formula, where a cell could start: a spreadsheet set to split on semicolons or tabs
 * does so inside our quotes too. Some read the full-width signs as well, and some trim spaces first.
 */
const FORMULA_START = /(^|[;\t\r\n])([ "\u00a0\u3000]*[=+\-@＝＋－＠])/g;

/** CSV as in RFC 4180, in which no text runs as a formula: an apostrophe goes before any that could. */
export function writeCsv<Name extends string>(
  columns: readonly Name[],
  records: readonly Partial<Record<Name, Cell>>[],
): string {
  const rows = [columns, ...records.map((record) => columns.map((name) => record[name]))];
  return rows.map((cells) => `${cells.map(writeCell).join(',')}\r\n`).join('');
}

function writeCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const text = cell.replace(FORMULA_START, "$1'$2");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
