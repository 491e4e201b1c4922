import protobuf, { type Field, type Type } from 'protobufjs';
import { FIELD, plainName, spellingOf } from '../../text/field-names.ts';
import type { JsonObject } from '../../text/values.ts';
import { decimal, isoTime, shortFloat, wholeNumber } from './json-values.ts';
import type { Budget } from './schema.ts';

const ORDER_LIMITS = ['expiresat', 'maxdistancemeters'];
const NO_CHOICE = /(^|_)UNSPECIFIED$/i;

/** The well-known types that stand for one value, from their fields as `messageValue` reads them. */
const WELL_KNOWN: Record<string, (fields: JsonObject) => unknown> = {
  '.google.protobuf.Timestamp': ({ seconds, nanos }) =>
    isoTime(1000 * Number(seconds) + Math.floor(Number(nanos) / 1e6)) ?? seconds,
  '.google.protobuf.Duration': ({ seconds, nanos }) => Number(seconds) + Number(nanos) / 1e9,
  '.google.protobuf.Struct': ({ fields = {} }) => fields,
  '.google.protobuf.ListValue': ({ values = [] }) => values,
  '.google.protobuf.Value': (kinds) => ('nullValue' in kinds ? null : (Object.values(kinds)[0] ?? null)),
  '.google.type.Date': ({ year, month, day }) =>
    [year, month, day].map((part) => String(part).padStart(2, '0')).join('-'),
  '.confluent.type.Decimal': ({ value, scale }) =>
    decimal(Buffer.from(String(value), 'base64'), Number(scale)),
  ...Object.fromEntries(
    ['Double', 'Float', 'Int64', 'UInt64', 'Int32', 'UInt32', 'Bool', 'String', 'Bytes'].map((kind) => [
      `.google.protobuf.${kind}Value`,
      ({ value }: JsonObject) => value,
    ]),
  ),
};

interface Reading {
  fields: { field: Field; hasDefault: boolean }[];
  finish?: (fields: JsonObject) => unknown;
}

const readings = new WeakMap<Type, Reading>();

/** A decoded message as plain values, under the names that its schema gives. */
export function messageValue(type: Type, message: object, budget: Budget): unknown {
  const { fields, finish } = readings.get(type) ?? readingOf(type);
  budget.spend(fields.length + 1);
  const values: JsonObject = {};
  for (const { field, hasDefault } of fields) {
    const value = (message as JsonObject)[field.name];
    if (field.map || field.repeated) {
      const items = collectionValue(field, value as object, budget);
      if (items) values[field.name] = items;
    } else if (hasDefault || Object.hasOwn(message, field.name)) {
      values[field.name] = singleValue(field, value, budget);
    }
  }
  return finish ? finish(values) : values;
}

function readingOf(type: Type): Reading {
  const fields = type.fieldsArray.map((field) => ({ field, hasDefault: hasDefault(field) }));
  const reading = { fields, finish: WELL_KNOWN[type.fullName] };
  readings.set(type, reading);
  return reading;
}

/**
 * proto3 does not send a zero, so a plain field that is absent is zero, as a latitude on the equator is. But nobody
 * means a time in 1970, an order that no courier can reach, or a choice that is called unspecified.
 */
function hasDefault(field: Field): boolean {
  const { name, resolvedType, options } = field;
  if (field.hasPresence || resolvedType instanceof protobuf.Type) return options?.default !== undefined;
  if (resolvedType) return !NO_CHOICE.test(resolvedType.valuesById[0] ?? '');
  if (WELL_KNOWN[field.parent?.fullName ?? '']) return true;
  return spellingOf(name).field !== FIELD.timestamp && !ORDER_LIMITS.includes(plainName(name));
}

/** Undefined if it is empty. */
function collectionValue(field: Field, items: object, budget: Budget): object | undefined {
  const count = Array.isArray(items) ? items.length : Object.keys(items).length;
  if (count === 0) return undefined;
  budget.spend(count);
  if (field instanceof protobuf.MapField) {
    const { keyType } = field;
    const keyOf = (key: string): string =>
      keyType.endsWith('64') ? String(protobuf.util.longFromKey(key, /^[uf]/.test(keyType))) : key;
    return Object.fromEntries(
      Object.entries(items).map(([key, item]) => [keyOf(key), singleValue(field, item, budget)]),
    );
  }
  const values = (items as unknown[]).map((item) => singleValue(field, item, budget));
  // A registry may spell a map out, as a list of its entries.
  if (!field.resolvedType?.options?.map_entry) return values;
  return Object.fromEntries((values as JsonObject[]).map(({ key, value }) => [key, value]));
}

function singleValue({ type, resolvedType, long }: Field, value: unknown, budget: Budget): unknown {
  if (resolvedType instanceof protobuf.Type) return messageValue(resolvedType, value as object, budget);
  if (resolvedType) return resolvedType.valuesById[value as number] ?? value;
  if (long) return wholeNumber(BigInt(String(value)));
  if (type === 'bytes') return Buffer.from(value as Uint8Array).toString('base64');
  return type === 'float' ? shortFloat(value as number) : value;
}
