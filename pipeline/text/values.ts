import { LIMITS } from '../../schemas/limits.ts';

export type JsonObject = Record<string, unknown>;

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const HALF_A_PAIR = /\p{Cs}/u;
const MAX_EXACT_DIGITS = 15;
const [POINT, ZERO, NINE] = [...'.09'].map((sign) => sign.charCodeAt(0));
const SHOWN_LENGTH = 60;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}

/** A number, or text that spells one with a decimal point or comma. Anything else is NaN. */
export function toNumber(value: unknown): number {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') return Number.NaN;
  const number = plainDecimal(value);
  if (!Number.isNaN(number)) return number;
  // `Number` alone would read blank text as 0, and 0x10 as 16.
  const text = value.normalize('NFKC').trim().replace(',', '.').replace('−', '-');
  return DECIMAL.test(text) ? Number(text) : Number.NaN;
}

/**
 * Reads `-97.7431` several times quicker than `Number`, and gives NaN for other forms. It is exact: up to 15
 * digits and their power of ten are both whole doubles, so the one division rounds correctly.
 */
function plainDecimal(text: string): number {
  if (text.length > MAX_EXACT_DIGITS) return Number.NaN;
  const start = text.startsWith('-') ? 1 : 0;
  let digits = 0;
  let scale = 0;
  for (let index = start; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code >= ZERO && code <= NINE) {
      digits = digits * 10 + (code - ZERO);
      scale *= 10;
    } else if (code === POINT && scale === 0 && index > start) scale = 1;
    else return Number.NaN;
  }
  return text.length === start ? Number.NaN : (start ? -digits : digits) / (scale || 1);
}

/** A cell as the JSON value that it spells. Codes such as 007, and numbers too long to keep, stay text. */
export function typedCell(cell: string): string | number | boolean {
  if (/^(true|false)$/i.test(cell)) return cell.length === 4;
  return cell.length <= 15 && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(cell) ? toNumber(cell) : cell;
}

/** Why a value cannot be an id, as the end of a sentence; undefined if it can. */
export function idFault(value: unknown): string | undefined {
  if (typeof value === 'number') {
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER
      ? undefined
      : 'is too long a number to keep its digits: send it as text';
  }
  if (isBlank(value)) return 'is missing';
  if (typeof value !== 'string') return `must be text, but is ${show(value)}`;
  if (value.length > LIMITS.idLength) return `is longer than ${LIMITS.idLength} characters`;
  let highest = 0;
  for (let index = 0; index < value.length; index++) {
    const code = value.charCodeAt(index);
    if (code < 0x20 || code === 0x7f) return 'holds a control character';
    highest |= code;
  }
  // Written as UTF-8, all half pairs become one character, and different ids would meet.
  return highest >= 0xd800 && HALF_A_PAIR.test(value) ? 'holds half of a surrogate pair' : undefined;
}

/** Users' own data as JSON text, or undefined if it is past the limit of size or of nesting. */
export function userDataText(data: JsonObject, maxBytes: number): string | undefined {
  if (!isFlat(data) && isNestedDeeper(data, LIMITS.nestingDepth)) return undefined;
  const text = JSON.stringify(data);
  return text.length * 3 <= maxBytes || new TextEncoder().encode(text).length <= maxBytes ? text : undefined;
}

function isFlat(data: JsonObject): boolean {
  for (const name in data) if (typeof data[name] === 'object') return false;
  return true;
}

export function userDataLimits(maxBytes: number): string {
  return `must be at most ${maxBytes / 1024} KiB, and nested at most ${LIMITS.nestingDepth} deep`;
}

export function isNestedDeeper(value: object, levels: number): boolean {
  if (levels === 0) return true;
  for (const child of Array.isArray(value) ? value : Object.values(value)) {
    if (typeof child === 'object' && child !== null && isNestedDeeper(child, levels - 1)) return true;
  }
  return false;
}

/** A value in a few words, for a message. */
export function show(value: unknown): string {
  if (value === undefined) return 'missing';
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'an object';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > SHOWN_LENGTH ? `${value.slice(0, SHOWN_LENGTH)}…` : value);
}
