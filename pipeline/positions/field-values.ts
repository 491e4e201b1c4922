import { type Measure, plainName } from '../text/field-names.ts';
import { isBlank, toNumber } from '../text/values.ts';

// Each function here reads one value of a position, and gives undefined for a value that it cannot read.

const NOT_KNOWN = /^(n\/?a|nan|nil|none|null|unknown|-+)$/i;
const NUMBER_AND_UNIT = /^([-+]?[\d.,]+) ?(\D+)$/;
const VALID =
  /^(true|[1-9]|y|yes|a|ok|valid|active|fix|[23]d( ?fix)?|d?gps|sps|pps|rtk|frtk|estimated( mode)?)$/i;
const INVALID = /^(false|0|n|no|v|void|invalid|not valid|none|no[ _-]?(fix|gps))$/i;
const MAX_LENGTH = 40;

/**
 * A speed or the like in the unit that we store, or NaN if it is not known. A unit after the number overrules `unit`,
 * which is a field of its own, and that overrules `factor`.
 */
export function readMeasure(
  measure: Measure,
  value: unknown,
  unit: unknown,
  factor: number,
): number | undefined {
  let number = toNumber(value);
  let unitName = unit;
  if (Number.isNaN(number)) {
    if (isBlank(value)) return Number.NaN;
    const text = shortText(value);
    if (NOT_KNOWN.test(text)) return Number.NaN;
    const [, digits, after] = NUMBER_AND_UNIT.exec(text) ?? [];
    number = toNumber(digits);
    unitName = after === '°' ? 'deg' : after;
  }
  const scaled = number * (isBlank(unitName) ? factor : (unitFactor(measure, unitName) ?? Number.NaN));
  if (Number.isNaN(scaled)) return undefined;
  // Adding zero turns -0 into 0.
  return scaled >= 0 && scaled <= measure.max ? Math.round(scaled * 100) / 100 + 0 : Number.NaN;
}

export function unitFactor({ factors }: Measure, unit: unknown): number | undefined {
  return factors.get(plainName(shortText(unit)));
}

/** Whether the receiver had a fix, from `false`, `V`, `No fix`, `3D` and the like. */
export function readValidity(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  const text = shortText(value).replace(/\.0?$/, '');
  if (INVALID.test(text)) return false;
  return isBlank(value) || VALID.test(text) ? true : undefined;
}

/** 1 for north or east, and -1 for south or west. */
export function readHemisphere(value: unknown, axis: 'latitude' | 'longitude'): 1 | -1 | undefined {
  const [positive, negative] = axis === 'latitude' ? ['north', 'south'] : ['east', 'west'];
  const text = shortText(value).toLowerCase();
  if (text === positive || text === positive[0]) return 1;
  return text === negative || text === negative[0] ? -1 : undefined;
}

function shortText(value: unknown): string {
  const text = typeof value === 'object' ? '' : String(value ?? '');
  return text.length <= MAX_LENGTH ? text.normalize('NFKC').trim() : '';
}
