import avro, { type ForSchemaOptions, type Schema, type Type } from 'avsc';
import { decimal, isoTime, shortFloat, wholeNumber } from './json-values.ts';
import type { Budget, Decode, SchemaText } from './schema.ts';

type Convert = (value: never) => unknown;

interface Declaration {
  type?: string;
  logicalType?: string;
  scale?: number;
  fields?: { default?: unknown }[];
}

/** avsc's cursor in a record, and its types as they read from one. Its declarations leave these out. */
interface Tap {
  readLong(): number;
  readString(): string;
  isValid(): boolean;
}
type Readable = { _read(tap: Tap): unknown };

const DAY_MS = 86_400_000;
/** The last digits of a count of micro- or nanoseconds are dropped. */
const PER_MS: Record<string, bigint> = { millis: 1n, micros: 1000n, nanos: 1_000_000n };

/** avsc's own long throws beyond 2^53. Nothing is ever written, so only reading is provided. */
const LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => wholeNumber(bytes.readBigInt64LE()),
  ...Object.fromEntries(['toBuffer', 'fromJSON', 'toJSON', 'isValid', 'compare'].map((name) => [name, null])),
});

/** That of the record being read. Reading is synchronous, and avsc passes nothing of ours down to its types. */
let budget: Budget;

export function compileAvro({ text, references }: SchemaText): Decode {
  const options = { registry: {}, wrapUnions: true, omitRecordMethods: true, typeHook: typeHook() };
  const compile = (schema: string): Type => avro.Type.forSchema(JSON.parse(schema), { ...options });
  for (const reference of new Set(references.values())) compile(reference);
  const type = compile(text);
  return (bytes, recordBudget) => {
    budget = recordBudget;
    return type.fromBuffer(bytes);
  };
}

function typeHook(): ForSchemaOptions['typeHook'] {
  const wrapped = new WeakSet<object>();
  return (schema, options) => {
    if (typeof schema === 'string') return undefined;
    const declaration = schema as Declaration;
    // Defaults play no part in reading, and avsc refuses some that other libraries let through.
    for (const field of declaration.fields ?? []) delete field.default;
    if (declaration.type === 'array') return new BoundedArray(schema, options);
    if (declaration.type === 'map') return new BoundedMap(schema, options);
    const convert = wrapped.has(schema) ? undefined : conversionOf(declaration);
    if (!convert) return declaration.type === 'long' ? LONG : undefined;
    wrapped.add(schema);
    return new Converted(schema, options, convert);
  };
}

/** An unknown logical type is read as the type beneath it, as Avro's specification asks. */
function conversionOf(declaration: Declaration): Convert | undefined {
  if (Array.isArray(declaration)) return (branch: { unwrap(): unknown } | null) => branch?.unwrap() ?? null;
  const { type, logicalType = '', scale = 0 } = declaration;
  if (type === 'float') return shortFloat;
  if (type === 'bytes' || type === 'fixed') {
    // Bytes are undefined past the end of a record, which avsc then reports.
    if (logicalType === 'decimal') return (bytes?: Buffer) => bytes && decimal(bytes, scale);
    if (logicalType !== 'uuid') return (bytes?: Buffer) => bytes?.toString('base64');
    return (bytes?: Buffer) => bytes?.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
  if (type !== 'int' && type !== 'long') return undefined;
  if (logicalType === 'date') return (days: number) => isoTime(days * DAY_MS)?.split('T')[0] ?? days;
  const [, kind, unit] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  if (!kind) return undefined;
  // A local time loses its Z, so that it is read in the server's time zone.
  const [start, end] = [kind === 'time' ? 11 : 0, kind === 'timestamp' ? undefined : -1];
  return (count: number | string = 0) =>
    isoTime(Number(BigInt(count) / PER_MS[unit]))?.slice(start, end) ?? count;
}

class Converted extends avro.types.LogicalType {
  readonly #convert: Convert;

  constructor(schema: Schema, options: ForSchemaOptions, convert: Convert) {
    super(schema, options);
    this.#convert = convert;
  }

  protected override _fromValue(value: never): unknown {
    return this.#convert(value);
  }
}

// avsc trusts the count that a list states, and has no setting for a limit: six bytes would keep it busy until memory
// ran out. So these two replace its loops.

class BoundedArray extends avro.types.ArrayType {
  _read(tap: Tap): unknown[] {
    return readItems(tap, () => (this.itemsType as unknown as Readable)._read(tap));
  }
}

class BoundedMap extends avro.types.MapType {
  _read(tap: Tap): object {
    return Object.fromEntries(readItems(tap, () => [tap.readString(), this.valuesType._read(tap)]));
  }
}

function readItems<Item>(tap: Tap, readItem: () => Item): Item[] {
  const items: Item[] = [];
  for (let count = tap.readLong(); count !== 0; count = tap.readLong()) {
    // A negative count is followed by the size of its block.
    if (count < 0) tap.readLong();
    budget.spend(Math.abs(count));
    for (let left = Math.abs(count); left > 0 && tap.isValid(); left--) items.push(readItem());
  }
  return items;
}
