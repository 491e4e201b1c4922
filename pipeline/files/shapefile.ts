import { parseDbf, parseShp } from 'shpjs';
import { Refusal } from '../../schemas/refusal.ts';
import type { JsonObject } from '../text/values.ts';
import { BATCH_RECORDS, type Batch, type ReadOptions } from './batch.ts';
import { type InputFile, NOT_UTF_8, wholeBytes } from './input-file.ts';
import { geometryConverter } from './projection.ts';
import { checkRings } from './shapefile-rings.ts';

/** The values of a `.dbf` header's language byte that mean Windows-1252. */
const WESTERN_LANGUAGES = [0x03, 0x57];
const DELETED = '*'.charCodeAt(0);

/** A Shapefile's records as GeoJSON Features, with the fields of its `.dbf`, converted as its `.prj` says. */
export async function* readShapefile(file: InputFile, { warn }: ReadOptions): AsyncIterable<Batch> {
  const shp = await wholeBytes(file);
  // The library stops at the cut without a word.
  if (shp.length < shp.readInt32BE(24) * 2) throw new Error('the .shp is shorter than its header says');
  const dbf = await file.beside?.('dbf');
  const prj = String((await file.beside?.('prj')) ?? '').trim();
  if (!dbf) warn('the Shapefile came with no .dbf file, so its shapes have no names or fields.');
  const rows = dbf && readRows(dbf, await encodingOf(dbf, file));
  const geometries = parseShp(shp);
  checkRings(shp, geometries);
  if (rows && rows.length !== geometries.length) {
    const counts = `${geometries.length} shapes, but its .dbf has ${rows.length} rows`;
    throw new Refusal('invalid', `it has ${counts}: give the .shp file with the .dbf that was saved with it`);
  }
  const convert = prj && !file.isProjectionGiven ? await geometryConverter(prj) : undefined;
  for (let start = 0; start < geometries.length; start += BATCH_RECORDS) {
    const batch: Batch = { records: [], numbers: [], unit: 'record' };
    for (const [index, geometry] of geometries.slice(start, start + BATCH_RECORDS).entries()) {
      const properties = rows ? rows[start + index] : {};
      if (!properties) continue;
      convert?.(geometry);
      batch.records.push({ type: 'Feature', geometry, properties });
      batch.numbers.push(start + index + 1);
    }
    yield batch;
  }
}

async function encodingOf(dbf: Buffer, { encoding = 'utf-8', beside }: InputFile): Promise<string> {
  if (encoding !== 'utf-8') return encoding;
  const stated = String((await beside?.('cpg')) ?? '').trim();
  if (stated) return stated.replace(/^(ISO.?)?8859.?(?=\d)/i, 'iso-8859-');
  return WESTERN_LANGUAGES.includes(dbf[29]) ? 'windows-1252' : encoding;
}

/** A row that is marked as deleted stays in the file, and is undefined here. */
function readRows(dbf: Buffer, encoding: string): (JsonObject | undefined)[] {
  const [count, start, length] = [dbf.readUInt32LE(4), dbf.readUInt16LE(8), dbf.readUInt16LE(10)];
  if (start + count * Math.max(length, 1) > dbf.length)
    throw new Error('the .dbf is shorter than its header says');
  return parseDbf(dbf, Buffer.from(encoding)).map((row, index) =>
    dbf[start + index * length] === DELETED
      ? undefined
      : Object.fromEntries(Object.entries(row ?? {}).map(([name, value]) => [name, plainValue(value)])),
  );
}

function plainValue(value: unknown): unknown {
  // A field of fixed width may end in half a character, which is no sign of another encoding.
  if (typeof value === 'string' && /\ufffd./.test(value)) throw new Refusal('invalid', NOT_UTF_8);
  if (!(value instanceof Date)) return Number.isNaN(value) ? null : value;
  // The library makes a day's midnight in this machine's zone, and 1899 of a date that is all zeros.
  const day = new Date(Date.UTC(value.getFullYear(), value.getMonth(), value.getDate()));
  return value.getFullYear() >= 1900 ? day.toISOString().slice(0, 10) : null;
}
