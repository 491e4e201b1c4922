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
