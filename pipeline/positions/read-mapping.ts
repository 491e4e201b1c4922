import { type Mapping, Source } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { fitsSchema, unknownField } from '../text/check-schema.ts';
import { FIELD, MEASURES } from '../text/field-names.ts';
import { isObject, show } from '../text/values.ts';

const SPEEDS = ['speed', 'speedMps', 'speedMph', 'speedKnots'];
const ORDER_FIELDS = ['orderId', 'action', 'owner', 'tags', 'maxDistanceMeters', 'offerSeconds', 'expiresAt'];
const FIELDS = [
  ...Object.keys(FIELD).filter((name) => name !== 'other'),
  ...MEASURES.map(({ name }) => name),
  ...SPEEDS.slice(1),
  ...ORDER_FIELDS,
];

/** Checks a mapping that a user wrote. `fields` are those that it may name, by default a position's or an order's. */
export function readMapping(value: unknown, fields = FIELDS): Mapping {
  if (!isObject(value)) {
    throw new Refusal('invalid', `a mapping must be a JSON object, but this is ${show(value)}`);
  }
  for (const [field, source] of Object.entries(value)) {
    if (field === 'list') {
      if (typeof source === 'string' && source !== '') continue;
      throw new Refusal('invalid', `list must be a dotted path, but is ${show(source)}`, field);
    }
    if (!fields.includes(field)) throw unknownField(field, 'a mapping', [...fields, 'list']);
    if (field !== 'attributes' || !isObject(source)) checkSource(field, source);
    else for (const name in source) checkSource(`attributes.${name}`, source[name]);
  }
  const speeds = Object.keys(value).filter((field) => SPEEDS.includes(field));
  if (speeds.length > 1) {
    throw new Refusal('invalid', `a speed has one unit: keep one of ${speeds.join(' and ')}`, speeds[1]);
  }
  return value as Mapping;
}

function checkSource(field: string, source: unknown): void {
  if (fitsSchema(Source, source)) return;
  const forms =
    'a field name, a dotted path, "$key", "$topic.2", a column number from 1, {"from", "equals"} or {"value"}';
  throw new Refusal('invalid', `${field} must be ${forms}, but is ${show(source)}`, field);
}
