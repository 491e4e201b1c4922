import { readXlsx, streamXlsxRows } from 'hucre/xlsx';
import { BATCH_RECORDS, type Batch, FILE_LIMITS, type ReadOptions } from './batch.ts';
import { cellText } from './cells.ts';
import { chooseLayer, type InputFile, unpackedCounter } from './input-file.ts';
import { readRows } from './table.ts';

/** A time of day with no date lies on a workbook's first day, which is in 1899 or 1904. */
const FIRST_YEAR_OF_DATES = 1905;

/** The rows of one sheet of an XLSX workbook, as a table. */
export async function* readWorkbook(
  bytes: Buffer,
  file: InputFile,
  options: ReadOptions,
): AsyncIterable<Batch> {
  const sheet = chooseLayer(await sheetsWithData(bytes, file, options), file.layer, 'sheet');
  const count = unpackedCounter(file);
  async function* rows(): AsyncIterable<string[][]> {
    let rows: string[][] = [];
    let rowCount = 0;
    for await (const { index, values } of streamXlsxRows(bytes, { sheet })) {
      // Empty rows are not stored, and messages number the rows as the sheet does.
      for (; rowCount < Math.min(index, FILE_LIMITS.sheetRows); rowCount++) rows.push([]);
      const cells = values.map(sheetCellText);
      count(cells.reduce((total, cell) => total + cell.length + 1, 0));
      rows.push(cells.slice(0, cells.findLastIndex(Boolean) + 1));
      rowCount++;
      if (rows.length < BATCH_RECORDS) continue;
      yield rows;
      rows = [];
    }
    yield rows;
  }
  yield* readRows(rows(), options);
}

/** A cover, notes or a chart often has a sheet beside the data. Those have no header of names that we know. */
async function sheetsWithData(bytes: Buffer, { layer }: InputFile, options: ReadOptions): Promise<string[]> {
  const names: string[] = [];
  await readXlsx(bytes, {
    sheets({ name, hidden, veryHidden }) {
      if (layer || !(hidden || veryHidden)) names.push(name);
      return false;
    },
  });
  if (layer || names.length < 2) return names;
  const { sheets } = await readXlsx(bytes, { sheets: names, maxRows: FILE_LIMITS.rowsAboveHeader + 1 });
  const filled = sheets.filter(({ rows }) => rows.some((row) => row.some(Boolean)));
  const isHeader = (row: unknown[]): boolean =>
    row.filter((cell) => typeof cell === 'string' && options.isKnownName(cell)).length >= 2;
  const known = filled.filter(({ rows }) => rows.some(isHeader));
  return (known.length > 0 ? known : filled).map(({ name }) => name);
}

/** A workbook's times name no zone. */
function sheetCellText(value: unknown): string {
  if (!(value instanceof Date)) return cellText(value);
  const [day, clock] = value.toJSON()?.split(/T|(?:\.000)?Z/) ?? ['', ''];
  if (value.getUTCFullYear() < FIRST_YEAR_OF_DATES) return clock;
  return clock === '00:00:00' ? day : `${day} ${clock}`.trim();
}
