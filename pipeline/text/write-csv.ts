import { Pacer } from '../concurrency/pacer.ts';

export type Cell = string | number | undefined;

/**
 * A sign that starts a formula, where a cell could start: a spreadsheet set to split on semicolons or tabs
 * does so inside our quotes too. Some read the full-width signs as well, and some trim spaces first.
 */
const FORMULA_START = /(^|[;\t\r\n])([ "\u00a0\u3000]*[=+\-@＝＋－＠])/g;

/** CSV as in RFC 4180, in which no text runs as a formula: an apostrophe goes before any that could. */
export async function writeCsv<Name extends string>(
  columns: readonly Name[],
  records: readonly Partial<Record<Name, Cell>>[],
): Promise<string> {
  const lines = [columns.map(writeCell).join(',')];
  const pacer = new Pacer();
  for (const record of records) {
    lines.push(columns.map((name) => writeCell(record[name])).join(','));
    if (pacer.isDue(columns.length)) await pacer.pause();
  }
  return `${lines.join('\r\n')}\r\n`;
}

function writeCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const text = cell.replace(FORMULA_START, "$1'$2");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
