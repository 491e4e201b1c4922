import type { Static, TSchema } from 'typebox';
import { Compile, type Validator } from 'typebox/compile';
import { Refusal } from '../../schemas/refusal.ts';
import { plainName } from './field-names.ts';
import { show } from './values.ts';

const validators = new WeakMap<TSchema, Validator>();

/** Gives the value back if it fits the schema, and otherwise refuses it by the field at fault. */
export function checkSchema<Schema extends TSchema>(
  schema: Schema,
  value: unknown,
  noun: string,
): Static<Schema> {
  if (fitsSchema(schema, value)) return value as Static<Schema>;
  const errors = validatorOf(schema).Errors(value);
  const error = errors.find(({ keyword }) => keyword !== 'boolean') ?? errors[0];
  const path = error.instancePath.split('/').slice(1);
  if (error.keyword === 'additionalProperties') {
    const [name] = error.params.additionalProperties;
    const known = path.length === 0 ? Object.keys((schema as { properties?: object }).properties ?? {}) : [];
    throw unknownField([...path, name].join('.'), noun, known);
  }
  const field = path.join('.');
  const wanted =
    error.keyword === 'enum' ? `must be one of ${error.params.allowedValues.join(', ')}` : error.message;
  const found = path.reduce((parent, step) => (parent as Record<string, unknown>)?.[step], value);
  const isShown = typeof found !== 'object' && !/secret|webhook/.test(field);
  const message = `${field || noun} ${wanted}${isShown ? `, but is ${show(found)}` : ''}`;
  throw new Refusal('invalid', message, field || undefined);
}

export function fitsSchema(schema: TSchema, value: unknown): boolean {
  return validatorOf(schema).Check(value);
}

export function unknownField(name: string, noun: string, known: string[]): Refusal {
  const start = plainName(name).slice(0, 4);
  const alike = known.find((field) => start.length > 2 && plainName(field).startsWith(start));
  let mend = known.length > 0 ? `; its fields are ${known.join(', ')}` : '';
  if (alike) mend = `: did you mean ${alike}?`;
  return new Refusal('invalid', `${show(name)} is not a field of ${noun}${mend}`, name.slice(0, 100));
}

function validatorOf(schema: TSchema): Validator {
  let validator = validators.get(schema);
  if (!validator) {
    validator = Compile(schema);
    validators.set(schema, validator);
  }
  return validator;
}
