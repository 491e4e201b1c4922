import { Fence } from '../../schemas/fence.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { Timestamp } from '../../schemas/scalars.ts';
import { checkSchema } from '../text/check-schema.ts';
import { plainName, type Units } from '../text/field-names.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import { readTime } from '../text/time.ts';
import { idFault, isObject, show, toNumber } from '../text/values.ts';
import { type Setting, unitsOf } from './setting-names.ts';

interface SettingSchema {
  type?: string;
  enum?: string[];
  items?: { type?: string };
  description?: string;
}

const MAX_QUANTITY_LENGTH = 60;
const TRUTHS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));
/** A smaller number is a year, or a spreadsheet's count of days. As Unix time it would be in 1970. */
const MIN_TIME_NUMBER = 10_000_000;

/**
 * The value of a setting, from a cell or a property that may hold it as text. The setting's schema says how it is read.
 * `name` is what the user called it, and `factor` is the size of the unit of a number that states none itself.
 */
export function readSettingValue(setting: Setting, name: string, value: unknown, factor = 1): unknown {
  const schema = Fence.properties[setting];
  const { type, enum: choices, items, description } = schema as SettingSchema;
  if (items?.type === 'string') return readList(name, value);
  if (type === 'array' || type === 'object') return readStructure(name, value, type);
  if (description === (Timestamp as SettingSchema).description) return readTimeText(name, value);
  if (typeof value === 'object') return checkSchema(schema, value, show(name));
  const text = String(value).trim();
  let reading: unknown = String(value);
  if (choices) reading = choices.find((choice) => plainName(choice) === plainName(text)) ?? value;
  else if (type === 'boolean') reading = TRUTHS.get(text.toLowerCase()) ?? value;
  else if (type !== 'string') reading = readQuantity(name, value, unitsOf(setting), factor);
  return checkSchema(schema, reading, name);
}

/** Ids or tags. Text holds them between commas, semicolons, pipes or line breaks, or as a JSON list. */
export function readList(name: string, value: unknown): string[] {
  const given = withJsonParsed(name, value);
  const parts =
    typeof given === 'string' ? given.split(/[,;|\n]/).flatMap((item) => item.trim() || []) : given;
  return (Array.isArray(parts) ? parts : [parts]).map((item) => {
    const fault = idFault(item);
    if (fault) throw new Refusal('invalid', `each of ${name} ${fault}`);
    return String(item);
  });
}

/** A cell can hold an object or a list only as JSON text. */
export function withJsonParsed(name: string, value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  const parsed = parseJson(value.trim());
  if (parsed instanceof Unreadable)
    throw new Refusal('invalid', `${name} starts as JSON, but is not valid JSON`);
  return parsed;
}

/** The value is not shown, since a webhook's URL may hold a token. */
function readStructure(name: string, value: unknown, type: string): unknown {
  const given = withJsonParsed(name, value);
  if (type === 'array' && Array.isArray(given)) return given;
  if (isObject(given)) return type === 'array' ? [given] : given;
  throw new Refusal(
    'invalid',
    `${name} must be a JSON ${type === 'array' ? 'list' : type}, as the API takes it`,
  );
}

function readTimeText(name: string, value: unknown): unknown {
  if (toNumber(value) < MIN_TIME_NUMBER)
    throw new Refusal('invalid', `${name} must be a date such as 2027-01-31, but is ${show(value)}`);
  // As text, 20270131 is a date and not a count of seconds. The fence's reader applies the time zone.
  const text = typeof value === 'object' ? value : String(value).trim();
  readTime(text, 'UTC', name);
  return text;
}

function readQuantity(name: string, value: unknown, units: Units | undefined, factor: number): number {
  if (typeof value === 'number') return converted(value, factor);
  const text = String(value).trim();
  const parts = text.length <= MAX_QUANTITY_LENGTH ? /^(.*\d)\s*([a-z][a-z/. ]*)?$/i.exec(text) : null;
  const [, amount = '', unit] = parts ?? [];
  if (/^[1-9]\d{0,2}[,.]\d{3}$/.test(amount)) {
    const mend = 'write it with no thousands separator, or with other than three decimals';
    throw new Refusal(
      'invalid',
      `${name} is ${show(value)}, which could be thousands or a fraction: ${mend}`,
    );
  }
  const number = toNumber(amount.replace(/\s(?=\d{3})/g, ''));
  const size = unit ? units?.get(plainName(unit)) : factor;
  if (size !== undefined && !Number.isNaN(number)) return converted(number, size);
  const wanted = units ? `a number of ${unitNames(units)}` : 'a number';
  throw new Refusal('invalid', `${name} must be ${wanted}, but is ${show(value)}`);
}

/** 1.1 km is 1,100 m, where plain multiplication gives 1100.0000000000002. */
function converted(number: number, factor: number): number {
  return factor === 1 ? number : Number((number * factor).toPrecision(15));
}

/** The first spelling of each: "m, km, ft". */
export function unitNames(units: Units): string {
  const names = [...units].filter(([, factor], index, all) => all[index - 1]?.[1] !== factor);
  return names.map(([name]) => name).join(', ');
}
