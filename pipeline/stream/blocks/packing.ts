import { isUniform } from './uniform.ts';

// The first byte of a packed message is its place in this list: add to the end only.
const KINDS = [
  'positions',
  'alerts',
  'tick',
  'erasure',
  'entries',
  'edits',
  'rows',
  'expiry',
  'reading',
  'correction',
] as const;
export type MessageKind = (typeof KINDS)[number];

const PREAMBLE_BYTES = 5;
const NUMBER_BYTES = 8;
/** Most columns hold only 0, only 1 or only NaN. Blocks share these, and so need not allocate their own. */
const SHARED_COLUMNS = new Map([0, 1, Number.NaN].map((value) => [value, new Float64Array(0)]));

/** For each column, the value that all its rows have (null for NaN), or false if it is written in full. */
type Constants = (number | null | false)[];
type Head<Header> = [rowCount: number, constants: Constants, header: Header];

/** On the embedded runtime the next stage gets the same array of bytes. This spares it parsing the JSON. */
const headsPackedHere = new WeakMap<Uint8Array, Head<unknown>>();

/**
 * Packs a JSON header and columns of numbers: the kind, the header's length, the header, then each column
 * as little-endian doubles. The result owns its buffer, so it can be handed to another thread as it is.
 */
export function pack(
  kind: MessageKind,
  header: unknown,
  rowCount = 0,
  columns: readonly ArrayLike<number>[] = [],
): Uint8Array {
  const constants = columns.map((column) => constantOf(column, rowCount));
  const head: Head<unknown> = [rowCount, constants, header];
  const text = JSON.stringify(head);
  const textBytes = Buffer.byteLength(text);
  const start = columnsStart(textBytes);
  const varying = columns.filter((_, index) => constants[index] === false);
  const bytes = Buffer.allocUnsafeSlow(start + varying.length * rowCount * NUMBER_BYTES);
  bytes[0] = KINDS.indexOf(kind);
  bytes.writeUInt32LE(textBytes, 1);
  bytes.write(text, PREAMBLE_BYTES);
  bytes.fill(0, PREAMBLE_BYTES + textBytes, start);
  const numbers = new Float64Array(bytes.buffer, start);
  for (const [index, column] of varying.entries()) numbers.set(column, index * rowCount);
  if (rowCount > 0) headsPackedHere.set(bytes, head);
  return bytes;
}

export function kindOf(packed: Uint8Array): MessageKind | undefined {
  return KINDS[packed[0]];
}

export interface Unpacked<Header> {
  header: Header;
  rowCount: number;
  columns: Float64Array[];
}

/**
 * The columns share memory with `packed` or with other blocks, and the header may be shared too.
 * Never write to them, and do not keep the columns.
 */
export function unpack<Header>(packed: Uint8Array): Unpacked<Header> {
  const bytes = Buffer.from(packed.buffer, packed.byteOffset, packed.byteLength);
  const textBytes = bytes.readUInt32LE(1);
  const [rowCount, constants, header]: Head<Header> =
    headsPackedHere.get(packed) ??
    JSON.parse(bytes.toString('utf8', PREAMBLE_BYTES, PREAMBLE_BYTES + textBytes));
  const body = bytes.subarray(columnsStart(textBytes));
  // Doubles must start at a multiple of 8 bytes, and a Kafka record can start anywhere in its buffer.
  const { buffer, byteOffset } = body.byteOffset % NUMBER_BYTES === 0 ? body : new Uint8Array(body);
  let varyingCount = 0;
  const columns = constants.map((constant) =>
    constant === false
      ? new Float64Array(buffer, byteOffset + varyingCount++ * rowCount * NUMBER_BYTES, rowCount)
      : constantColumn(constant ?? Number.NaN, rowCount),
  );
  return { header, rowCount, columns };
}

export function constantColumn(value: number, rowCount: number): Float64Array {
  const shared = SHARED_COLUMNS.get(value);
  if (shared && rowCount <= shared.length) return shared.subarray(0, rowCount);
  const column = new Float64Array(rowCount).fill(value);
  if (shared) SHARED_COLUMNS.set(value, column);
  return column;
}

function columnsStart(textBytes: number): number {
  return Math.ceil((PREAMBLE_BYTES + textBytes) / NUMBER_BYTES) * NUMBER_BYTES;
}

function constantOf(column: ArrayLike<number>, rowCount: number): number | null | false {
  const first = rowCount > 0 ? column[0] : 0;
  if (!isUniform(column, rowCount)) return false;
  if (Number.isNaN(first)) return null;
  return Number.isFinite(first) ? first + 0 : false;
}
