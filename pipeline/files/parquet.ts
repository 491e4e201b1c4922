import type { Geometry } from 'geojson';
import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type Compressors,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { Refusal } from '../../schemas/refusal.ts';
import { type JsonObject, typedCell } from '../text/values.ts';
import { BATCH_RECORDS, type Batch, FILE_LIMITS, numbered } from './batch.ts';
import { cellText } from './cells.ts';
import { type InputFile, unpackedCounter, wholeBytes } from './input-file.ts';
import { needsGdal } from './other-formats.ts';
import { geometryConverter } from './projection.ts';

const PER_MILLISECOND = { MILLIS: 1, MICROS: 1000, NANOS: 1e6 };
const BYTES_PER_VALUE = 8;

/** A Parquet file as a table, one row group at a time. With a geometry column, as in GeoParquet, its rows are Features. */
export async function* readParquet(input: InputFile): AsyncIterable<Batch> {
  const file = input.path ? await asyncBufferFromFile(input.path) : await inMemory(input);
  const metadata = await parquetMetadataAsync(file);
  const roots = parquetSchema(metadata).children;
  const shape = await geometryColumn(metadata, roots, input);
  const columns = roots.filter((root) => !isGeometry(root)).flatMap(leavesOf);
  const header = columns.map(({ path }) => path.join('.'));
  const count = unpackedCounter(input);
  let before = 0;
  for (const group of metadata.row_groups) {
    const rowCount = Number(group.num_rows);
    const values = await readGroup(file, metadata, before, rowCount, input);
    const getters = columns.map(({ path: [root, ...steps], element }) => {
      const [column, text] = [values.get(root) as unknown[], textOf(element)];
      return (row: number): string => {
        const value = steps.reduce((parent, step) => (parent as JsonObject | undefined)?.[step], column[row]);
        const cell = value === null || value === undefined ? '' : text(value);
        count(cell.length + 1);
        return cell;
      };
    });
    const recordAt = (row: number): unknown => {
      const cells = getters.map((get) => get(row));
      if (!shape) return cells;
      // Rows with the same geometry share one object, which must not be converted twice.
      const geometry = structuredClone(values.get(shape.name)?.[row] ?? null) as Geometry | null;
      if (input.maxBytes) count(JSON.stringify(geometry).length / 2);
      shape.convert?.(geometry);
      const fields = header.flatMap((name, column) =>
        cells[column] ? [[name, typedCell(cells[column])]] : [],
      );
      return { type: 'Feature', geometry, properties: Object.fromEntries(fields) };
    };
    for (let start = 0; start < rowCount; start += BATCH_RECORDS) {
      const length = Math.min(BATCH_RECORDS, rowCount - start);
      const records = Array.from({ length }, (_, index) => recordAt(start + index));
      yield { ...numbered(records, 'row', before + start), header: shape ? undefined : header };
    }
    before += rowCount;
  }
}

async function inMemory(input: InputFile): Promise<AsyncBuffer> {
  const bytes = await wholeBytes(input);
  return {
    byteLength: bytes.length,
    slice: (start, end) => new Uint8Array(bytes.subarray(start, end)).buffer,
  };
}

/** The values of each column, by its name. */
async function readGroup(
  file: AsyncBuffer,
  metadata: FileMetaData,
  rowStart: number,
  rowCount: number,
  { maxBytes = FILE_LIMITS.wholeBytes }: InputFile,
): Promise<Map<string, unknown[]>> {
  // A few bytes can stand for a billion equal values, and a page can claim any size.
  unpackedCounter({ maxBytes })(rowCount * (metadata.schema.length - 1) * BYTES_PER_VALUE);
  const count = unpackedCounter({ maxBytes });
  const counted = Object.entries(compressors).map(([name, unpack]) => [
    name,
    (packed: Uint8Array, length: number): Uint8Array => {
      count(length);
      return unpack(packed, length);
    },
  ]);
  const values = new Map<string, unknown[]>();
  await parquetRead({
    file,
    metadata,
    compressors: Object.fromEntries(counted) as Compressors,
    rowStart,
    rowEnd: rowStart + rowCount,
    onChunk({ columnName, columnData, rowStart: first }) {
      const column = values.get(columnName) ?? new Array(rowCount);
      values.set(columnName, column);
      for (let index = 0; index < columnData.length; index++)
        column[first - rowStart + index] = columnData[index];
    },
  });
  return values;
}

/** A struct's fields become columns of their own, such as `position.latitude`. A list or a map stays one column. */
function leavesOf(node: SchemaTree): SchemaTree[] {
  const { converted_type, logical_type, repetition_type } = node.element;
  const isStruct =
    node.children.length > 0 && !converted_type && !logical_type && repetition_type !== 'REPEATED';
  return isStruct ? node.children.flatMap(leavesOf) : [node];
}

function textOf({ logical_type: type, converted_type }: SchemaElement): (value: unknown) => string {
  if (converted_type === 'DATE') return (day) => cellText(day).slice(0, 10);
  // A time that is not adjusted to UTC is what a clock on the wall showed.
  if (type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC) return (time) => cellText(time).slice(0, -1);
  if (type?.type !== 'TIME') return cellText;
  return (clock) => new Date(Number(clock) / PER_MILLISECOND[type.unit]).toISOString().slice(11, -1);
}

function isGeometry({ element }: SchemaTree): boolean {
  return element.logical_type?.type === 'GEOMETRY' || element.logical_type?.type === 'GEOGRAPHY';
}

async function geometryColumn(
  metadata: FileMetaData,
  roots: SchemaTree[],
  { isProjectionGiven }: InputFile,
): Promise<{ name: string; convert?(geometry: Geometry | null): void } | undefined> {
  const geo = JSON.parse(metadata.key_value_metadata?.find(({ key }) => key === 'geo')?.value ?? '{}');
  const name: string | undefined = geo.primary_column ?? roots.find(isGeometry)?.element.name;
  if (name === undefined) return undefined;
  const root = roots.find(({ element }) => element.name === name);
  if (!root) throw new Refusal('invalid', `its geometry column, ${name}, is missing`);
  if (!isGeometry(root)) throw needsGdal('its geometries are in GeoArrow, and only WKB is read');
  const stated = geo.columns?.[name]?.crs ?? (root.element.logical_type as { crs?: string }).crs;
  const code = stated?.id ? `${stated.id.authority}:${stated.id.code}` : stated;
  if (!stated || isProjectionGiven || /^(OGC:CRS84|EPSG:4326)$/.test(code)) return { name };
  // A name alone will do for the systems that the library knows, such as the zones of UTM.
  return { name, convert: await geometryConverter(stated.type ? JSON.stringify(stated) : String(code)) };
}
