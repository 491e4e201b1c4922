import Papa from 'papaparse';
import { Refusal } from '../../schemas/refusal.ts';
import { placesOf } from '../positions/mapping.ts';
import { plainName } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { type Batch, FILE_LIMITS, type ReadOptions } from './batch.ts';
import { GEOMETRY_TEXT } from './geometry-text.ts';
import { type Chunks, checkRecordLength, peek, peekParts, wholeLines } from './text-chunks.ts';

interface Layout {
  /** A sheet has none, and its rows end at their last value. */
  delimiter?: string;
  header: string[];
  /** From 1; 0 if there is none. */
  headerRow: number;
}

const DELIMITERS = [',', '\t', ';', '|'];
const COMMENT = /^(#|\/\/)/;
const HEAD_LENGTH = 64 * 1024;

/** The rows of a CSV or TSV file below its header, without the empty ones. */
export async function* readTable(source: Chunks, options: ReadOptions): AsyncIterable<Batch> {
  const { head, chunks } = await peek(withoutPadding(wholeLines(source)), HEAD_LENGTH);
  const readings = DELIMITERS.map((delimiter) => ({
    delimiter,
    rows: parser(delimiter, FILE_LIMITS.rowsAboveHeader + 1).parse(head.slice(0, HEAD_LENGTH), 0, true).data,
  }));
  const layout = findLayout(readings, options);
  if (layout.header.length === 0) {
    throw new Refusal(
      'invalid',
      `no header was found in the first ${HEAD_LENGTH / 1024} KiB: look for a quote that is not closed`,
    );
  }
  yield* belowHeader(parseRows(chunks, layout.delimiter as string), layout);
}

/** The same for rows that are already split into cells, as a sheet's are. */
export async function* readRows(
  source: AsyncIterable<string[][]>,
  options: ReadOptions,
): AsyncIterable<Batch> {
  const { taken, parts } = await peekParts(source, FILE_LIMITS.rowsAboveHeader + 1);
  const rows = taken.flat().slice(0, FILE_LIMITS.rowsAboveHeader + 1);
  yield* belowHeader(parts, findLayout([{ rows }], options));
}

async function* belowHeader(source: AsyncIterable<string[][]>, layout: Layout): AsyncIterable<Batch> {
  const { header, headerRow } = layout;
  let rowNumber = 0;
  for await (const rows of source) {
    const batch: Batch = { records: [], numbers: [], unit: 'row', header };
    for (const cells of rows) {
      if (++rowNumber <= headerRow || cells.every(isEmpty)) continue;
      // Files that were joined end to end repeat their header.
      if (cells[0] === header[0] && header.every((name, column) => cells[column]?.trim() === name)) continue;
      if (isComment(cells, header)) continue;
      batch.records.push(cells.length === header.length ? cells : unevenRow(cells, layout));
      batch.numbers.push(rowNumber);
    }
    if (batch.records.length > 0) yield batch;
  }
}

/** Some loggers fill each cell to a fixed width with NUL characters. */
async function* withoutPadding(lines: Chunks): Chunks {
  for await (const chunk of lines)
    yield chunk.includes('\0') ? chunk.replace(/(?<!\0)\0+(?=[,;\t|\n])/g, '') : chunk;
}

async function* parseRows(chunks: Chunks, delimiter: string): AsyncIterable<string[][]> {
  let rowCount = 0;
  let pending = '';
  let retryLength = 0;
  const parse = (): string[][] => {
    const { data, errors, meta } = parser(delimiter).parse(pending, 0, true) as Papa.ParseResult<string[]>;
    // After a stray quote nobody can tell where rows end, so reading on would lose some in silence.
    if (errors.length > 0) throw strayQuote(rowCount + (errors[0].row ?? 0) + 1);
    rowCount += data.length;
    pending = pending.slice(meta.cursor);
    return data;
  };
  for await (const chunk of chunks) {
    pending += chunk;
    if (pending.length < retryLength) continue;
    yield parse();
    checkRecordLength(pending.length, `row ${rowCount + 1}, which may lack a closing quote,`);
    // A cell of many lines is parsed again only when the text has doubled, which keeps the work linear.
    retryLength = pending.length * 2;
  }
  if (pending !== '') yield parse();
  if (pending !== '') throw strayQuote(rowCount + 1);
}

/** The "fast" mode, which splits strings, is the slower one on V8. */
function parser(delimiter: string, preview?: number): Papa.Parser {
  return new Papa.Parser({ delimiter, newline: '\n', fastMode: false, preview });
}

function findLayout(readings: { delimiter?: string; rows: string[][] }[], options: ReadOptions): Layout {
  const places = placesOf(options.mapping ?? {});
  const mapped = new Set(places.filter((place) => typeof place === 'string').map(plainName));
  const isKnownName = (name: string): boolean =>
    options.isKnownName(name) || (mapped.size > 0 && mapped.has(plainName(name)));
  let best: Layout = { header: [], headerRow: 0 };
  let bestKnown = 0;
  for (const { delimiter, rows } of readings) {
    for (const [index, cells] of rows.entries()) {
      const header = cells.map((cell) => cell.trim());
      const known = header.filter(isKnownName).length;
      const isWider = known === bestKnown && header.length > best.header.length;
      // A row of data may hold a known name by chance, so a later row has to hold more.
      if (known > bestKnown || (isWider && (known === 0 || delimiter !== best.delimiter))) {
        best = { delimiter, header, headerRow: index + 1 };
        bestKnown = known;
      }
    }
  }
  // A file may have no header if its columns go by number, or if its shapes are known by their look.
  const goesByNumber = places.length > 0 && mapped.size === 0 && bestKnown < 2;
  const isHeaderless = goesByNumber || best.header.some((cell) => GEOMETRY_TEXT.test(cell));
  return isHeaderless ? { ...best, header: best.header.map(() => ''), headerRow: 0 } : best;
}

/** A full row is data even so, since a van or a yard may be called #1. */
function isComment(cells: string[], header: string[]): boolean {
  const [first] = cells;
  if ((first[0] !== '#' && first[0] !== '/') || !COMMENT.test(first) || header.length < 2) return false;
  const isProse =
    /^(#+|\/\/)(\s|$)/.test(first) && (cells.length !== header.length || !/\d/.test(cells.slice(1).join('')));
  return isProse || cells.slice(1).every(isEmpty);
}

/** A cell too many or too few shifts the rest under the wrong names, unless the difference is only padding. */
function unevenRow(cells: string[], { header, headerRow, delimiter }: Layout): string[] | Unreadable {
  const surplus = cells.length > header.length ? cells.slice(header.length) : header.slice(cells.length);
  if (!delimiter || (surplus.every(isEmpty) && (headerRow > 0 || cells.length > header.length))) {
    return header.map((_, column) => cells[column] ?? '');
  }
  const mend = cells.length > header.length ? `: put quotes around a value that holds "${delimiter}"` : '';
  const reason = `it has ${cells.length} of ${header.length} columns${mend}`;
  return new Unreadable(cells.join(delimiter), reason);
}

function isEmpty(cell: string): boolean {
  return cell.trim() === '';
}

function strayQuote(rowNumber: number): Refusal {
  const message = `row ${rowNumber} has a quote that is not closed, or one inside a quoted value that is not doubled`;
  return new Refusal('invalid', message);
}
